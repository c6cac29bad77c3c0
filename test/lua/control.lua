-- Control that does not come back in order.
local ffi = require "mortise"
ffi.header("test/control/unruly.h", "signal.h", "unistd.h")
local C, unruly = ffi.C, ffi.load("test/control/libunruly.so")

local function refuses(words, action, ...)
  local ok, message = pcall(action, ...)
  assert(not ok and tostring(message):find(words, 1, true), message)
end

refuses("the number is odd", unruly.halve, 3)
assert(unruly.halve(8) == 4)

local function jump(depth)
  if depth == 0 then return pcall(unruly.jump_out, nil, 0) end
  return string.gsub("x", ".", function() jump(depth - 1) end)
end
local function memory_after_jumps()
  for round = 1, 2000 do assert(unruly.guarded(jump, round % 3, 0) == -1) end
  collectgarbage()
  return collectgarbage("count")
end
local before = memory_after_jumps()
assert(memory_after_jumps() < before + 16)
assert(coroutine.wrap(unruly.guarded)(jump, 1, 0) == -1)
refuses("yield", coroutine.wrap(unruly.guarded), function() coroutine.yield() end, 0, 0)

local raised = {}
local function fail() error(raised) end
for _, handler in ipairs {
  ffi.cast("void (*)(int)", fail):leave_c_on_failure(),
  ffi.cast("void (*)(int) __attribute__((noreturn))", fail),
} do
  assert(select(2, pcall(unruly.give_up, handler, 1)) == raised)
end

-- ThreadSanitizer cannot follow fibers, but Lua's tests do not run under it.
local finished = {}
local function wait(number)
  local own = {number}
  unruly.yield_fiber()
  finished[#finished + 1] = own[1]
  if number == 0 then error(raised) end
end
for _ = 1, 20 do
  assert(unruly.start_fiber(0, wait) == 0 and coroutine.wrap(unruly.start_fiber)(1, wait) == 0)
  collectgarbage()
  assert(select(2, pcall(unruly.resume_fiber, 0)) == raised)
  assert(unruly.resume_fiber(1) == 1)
end
assert(#finished == 40 and finished[1] == 0 and finished[40] == 1)

local has_rung = false
C.signal(C.SIGALRM, function() has_rung = true end)
local function wait_for_alarm()
  has_rung = false
  C.ualarm(1000, 0)
  while not has_rung do C.usleep(100) end
  return 0
end
coroutine.wrap(wait_for_alarm)()
assert(unruly.guarded(wait_for_alarm, 0, 0) == 0)

local alarms = 0
C.signal(C.SIGALRM, function(number) alarms = alarms + (number == C.SIGALRM and 1 or 0) end)
C.ualarm(100, 100)
while alarms < 200 do local garbage = {tostring(alarms)} end
C.ualarm(0, 0)
C.signal(C.SIGALRM, C.SIG_IGN)
print("end")
