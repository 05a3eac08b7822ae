// ucl: run your own kernels on CUDA, OpenCL and the CPU. For C99 and later, and for C++.
//
// Status    A function returns UCL_OK, which is 0, or the kind of its error. ucl_last_message says
//           the rest. No function ends the process.
// Handles   They are opaque and counted. A function that gives one stores it through its last
//           parameter, or NULL if it fails; pass each to ucl_release once, in any order. A null,
//           released or wrong-kind handle is the error UCL_ERROR_INVALID.
// Threads   Any thread may use any handle, also at once. Do not let a handle's count reach 0 while
//           another thread is in a call that was given it.
// Structs   Each starts with its size, so that it can grow: `ucl_shape shape = {.size = sizeof shape};`.
//           In an array, the first element's size holds for all. A field that is 0 has its default.
// Strings   They end with a zero byte, and are UTF-8, except that paths and sources may hold any
//           bytes. One that ucl gives lasts as long as the handle that it came from.
// Counts    They are of elements, not bytes, unless their name says so. Indices start at 0.
// Pointers  ucl checks them for NULL, which is allowed only where it says so or the count is 0. You
//           promise that they point at what the call says, and that your kernels stay within their
//           buffers. The checking mode finds those that do not.
//
// This file is generated from ucl-c/src. To renew it: UCL_RENEW=1 cargo test -p ucl-c

#ifndef UCL_H
#define UCL_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
