// Written by tools/python_facts.py, from CPython 3.14 and Unicode 16.0.0.
#pragma once

#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::script {

// clang-format off
// Each word has a space on both sides.
inline constexpr std::string_view python_builtins =
    " ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup"
    " BlockingIOError BrokenPipeError BufferError BytesWarning ChildProcessError"
    " ConnectionAbortedError ConnectionError ConnectionRefusedError ConnectionResetError"
    " DeprecationWarning EOFError Ellipsis EncodingWarning EnvironmentError Exception"
    " ExceptionGroup False FileExistsError FileNotFoundError FloatingPointError FutureWarning"
    " GeneratorExit IOError ImportError ImportWarning IndentationError IndexError InterruptedError"
    " IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError ModuleNotFoundError"
    " NameError None NotADirectoryError NotImplemented NotImplementedError OSError OverflowError"
    " PendingDeprecationWarning PermissionError ProcessLookupError PythonFinalizationError"
    " RecursionError ReferenceError ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration"
    " StopIteration SyntaxError SyntaxWarning SystemError SystemExit TabError TimeoutError True"
    " TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError"
    " UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning ZeroDivisionError"
    " _IncompleteInputError __annotate__ __build_class__ __builtins__ __cached__"
    " __conditional_annotations__ __debug__ __doc__ __import__ __loader__ __name__ __package__"
    " __spec__ abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr"
    " classmethod compile complex copyright credits delattr dict dir divmod enumerate eval exec"
    " exit filter float format frozenset getattr globals hasattr hash help hex id input int"
    " isinstance issubclass iter len license list locals map max memoryview min next object oct"
    " open ord pow print property quit range repr reversed round set setattr slice sorted"
    " staticmethod str sum super tuple type vars zip" " ";

// The standard library.
inline constexpr std::string_view python_modules =
    " __future__ _abc _aix_support _android_support _apple_support _ast _ast_unparse _asyncio"
    " _bisect _blake2 _bz2 _codecs _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr"
    " _codecs_tw _collections _collections_abc _colorize _compat_pickle _contextvars _csv _ctypes"
    " _curses _curses_panel _datetime _dbm _decimal _elementtree _frozen_importlib"
    " _frozen_importlib_external _functools _gdbm _hashlib _heapq _hmac _imp _interpchannels"
    " _interpqueues _interpreters _io _ios_support _json _locale _lsprof _lzma _markupbase _md5"
    " _multibytecodec _multiprocessing _opcode _opcode_metadata _operator _osx_support _overlapped"
    " _pickle _posixshmem _posixsubprocess _py_abc _py_warnings _pydatetime _pydecimal _pyio"
    " _pylong _pyrepl _queue _random _remote_debugging _scproxy _sha1 _sha2 _sha3 _signal"
    " _sitebuiltins _socket _sqlite3 _sre _ssl _stat _statistics _string _strptime _struct"
    " _suggestions _symtable _sysconfig _thread _threading_local _tkinter _tokenize _tracemalloc"
    " _types _typing _uuid _warnings _weakref _weakrefset _winapi _wmi _zoneinfo _zstd abc"
    " annotationlib antigravity argparse array ast asyncio atexit base64 bdb binascii bisect"
    " builtins bz2 cProfile calendar cmath cmd code codecs codeop collections colorsys compileall"
    " compression concurrent configparser contextlib contextvars copy copyreg csv ctypes curses"
    " dataclasses datetime dbm decimal difflib dis doctest email encodings ensurepip enum errno"
    " faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc genericpath"
    " getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib"
    " importlib inspect io ipaddress itertools json keyword linecache locale logging lzma mailbox"
    " marshal math mimetypes mmap modulefinder msvcrt multiprocessing netrc nt ntpath nturl2path"
    " numbers opcode operator optparse os pathlib pdb pickle pickletools pkgutil platform plistlib"
    " poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data"
    " pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets"
    " select selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3"
    " sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct subprocess"
    " symtable sys sysconfig syslog tabnanny tarfile tempfile termios textwrap this threading time"
    " timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo"
    " types typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser winreg"
    " winsound wsgiref xml xmlrpc zipapp zipfile zipimport zlib zoneinfo" " ";

// No file can stand in for these.
inline constexpr std::string_view python_inner_modules =
    " _abc _ast _codecs _collections _collections_abc _contextvars _datetime _frozen_importlib"
    " _frozen_importlib_external _functools _imp _io _locale _opcode _operator _signal"
    " _sitebuiltins _sre _stat _string _suggestions _symtable _sysconfig _thread _tokenize"
    " _tracemalloc _types _typing _warnings _weakref abc atexit builtins codecs encodings errno"
    " faulthandler gc genericpath io itertools marshal ntpath os posix posixpath pwd runpy site"
    " stat sys time zipimport" " ";

// What `sys` has.
inline constexpr std::string_view python_sys_names =
    " __breakpointhook__ __displayhook__ __doc__ __excepthook__ __interactivehook__ __loader__"
    " __name__ __package__ __spec__ __stderr__ __stdin__ __stdout__ __unraisablehook__"
    " _base_executable _baserepl _clear_internal_caches _clear_type_cache _clear_type_descriptors"
    " _current_exceptions _current_frames _debugmallocstats _dump_tracelets _framework"
    " _get_cpu_count_config _getframe _getframemodulename _git _home _is_gil_enabled _is_immortal"
    " _is_interned _jit _setprofileallthreads _settraceallthreads _stdlib_dir _xoptions abiflags"
    " activate_stack_trampoline addaudithook api_version argv audit base_exec_prefix base_prefix"
    " breakpointhook builtin_module_names byteorder call_tracing copyright"
    " deactivate_stack_trampoline displayhook dont_write_bytecode exc_info excepthook exception"
    " exec_prefix executable exit flags float_info float_repr_style get_asyncgen_hooks"
    " get_coroutine_origin_tracking_depth get_int_max_str_digits getallocatedblocks"
    " getdefaultencoding getdlopenflags getfilesystemencodeerrors getfilesystemencoding getprofile"
    " getrecursionlimit getrefcount getsizeof getswitchinterval gettrace getunicodeinternedsize"
    " hash_info hexversion implementation int_info intern is_finalizing is_remote_debug_enabled"
    " is_stack_trampoline_active last_exc last_traceback last_type last_value maxsize maxunicode"
    " meta_path modules monitoring orig_argv path path_hooks path_importer_cache platform"
    " platlibdir prefix ps1 ps2 pycache_prefix remote_exec set_asyncgen_hooks"
    " set_coroutine_origin_tracking_depth set_int_max_str_digits setdlopenflags setprofile"
    " setrecursionlimit setswitchinterval settrace stderr stdin stdlib_module_names stdout"
    " thread_info unraisablehook version version_info warnoptions" " ";
// clang-format on

}  // namespace MORTISE_NAMESPACE::script
