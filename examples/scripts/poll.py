"""Waits on a pipe with epoll, whose event is a packed struct with a union in it."""

import ffi

ffi.header("sys/epoll.h", "unistd.h")
libc = ffi.dlopen("c")


def checked(function: ffi.CData) -> ffi.CData:
    return ffi.wrap(function, errcheck="negative")


_, (reader, writer) = ffi.wrap(libc.pipe, out={0: 2}, errcheck="negative")()
poller = checked(libc.epoll_create1)(libc.EPOLL_CLOEXEC)
wanted = ffi.new("struct epoll_event *", {"events": libc.EPOLLIN, "data": {"fd": reader}})
checked(libc.epoll_ctl)(poller, libc.EPOLL_CTL_ADD, reader, wanted)

events = ffi.new("struct epoll_event[4]")
wait = checked(libc.epoll_wait)
print("ready at first:", wait(poller, events, len(events), 0))
checked(libc.write)(writer, b"knock", 5)
for event in events[: wait(poller, events, len(events), 1000)]:
    buffer = ffi.new("char[16]")
    size = checked(libc.read)(event.data.fd, buffer, len(buffer))
    print("read:", ffi.unpack(buffer, size), event.events == libc.EPOLLIN)

for descriptor in (poller, reader, writer):
    libc.close(descriptor)
