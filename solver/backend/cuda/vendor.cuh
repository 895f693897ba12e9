// What the cuSPARSE paths share.
#ifndef P7_BACKEND_CUDA_VENDOR_CUH
#define P7_BACKEND_CUDA_VENDOR_CUH

#include "solver/backend/cuda/device.cuh"
#include "solver/backend/table.h"
#include "solver/backend/vendor.h"

#include <cusparse.h>

#endif
