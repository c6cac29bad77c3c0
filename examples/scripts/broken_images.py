"""libpng and libjpeg report an error to a handler that must not return. Ours raise instead."""

import ffi

ffi.header("stdio.h", "png.h", "jpeglib.h")
c, png, jpeg = ffi.dlopen(None), ffi.dlopen("png16"), ffi.dlopen("jpeg")


def png_failed(reader: ffi.CData, message: ffi.CData) -> None:
    raise ValueError(ffi.string(message).decode())


def jpeg_failed(reader: ffi.CData) -> None:
    message = ffi.new("char[]", jpeg.JMSG_LENGTH_MAX)
    reader.err.format_message(reader, message)
    raise ValueError(ffi.string(message).decode())


on_png_error = ffi.callback("png_error_ptr", png_failed, leaves_c=True)
on_jpeg_error = ffi.callback("void(j_common_ptr)", jpeg_failed, leaves_c=True)


def png_width(data: bytes) -> int:
    buffer = ffi.new("char[]", data)
    file = c.fmemopen(buffer, len(data), "r")
    reader = png.png_create_read_struct(png.PNG_LIBPNG_VER_STRING, None, on_png_error, None)
    info = png.png_create_info_struct(reader)
    try:
        png.png_init_io(reader, file)
        png.png_read_info(reader, info)
        return int(png.png_get_image_width(reader, info))
    finally:
        png.png_destroy_read_struct(ffi.new("png_structp *", reader), ffi.new("png_infop *", info), None)
        c.fclose(file)


def jpeg_width(data: bytes) -> int:
    reader = ffi.new("struct jpeg_decompress_struct *")
    errors = ffi.new("struct jpeg_error_mgr *")
    reader.err = jpeg.jpeg_std_error(errors)
    errors.error_exit = on_jpeg_error
    jpeg.jpeg_CreateDecompress(reader, jpeg.JPEG_LIB_VERSION, ffi.sizeof(reader[0]))
    try:
        jpeg.jpeg_mem_src(reader, data, len(data))
        jpeg.jpeg_read_header(reader, 1)
        return int(reader.image_width)
    finally:
        jpeg.jpeg_destroy_decompress(reader)


for _attempt in range(2):
    for name, width_of in (("PNG", png_width), ("JPEG", jpeg_width)):
        try:
            print(width_of(b"not an image at all"))
        except ValueError as failure:
            print(name + ":", failure)
