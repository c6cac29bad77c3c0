// The ordinary functions of the layer `base`. A program compiles this file once: through
// <mortise/implementation.h>, or through the layer's link target.
#pragma once

#include <mortise/base/impl/failure.ipp>
#include <mortise/base/impl/stack.ipp>
#include <mortise/base/impl/text.ipp>
#include <mortise/base/impl/thread.ipp>
#include <mortise/base/system/linux_threads.ipp>
#include <mortise/base/system/macos_threads.ipp>
#include <mortise/base/system/posix_fork.ipp>
#include <mortise/base/system/posix_threads.ipp>
#include <mortise/base/system/windows_threads.ipp>
