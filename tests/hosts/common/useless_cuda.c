// A driver that does not start, and an NVRTC that is too new for any driver.

enum { SYSTEM_DRIVER_MISMATCH = 803 };

int cuInit(void) { return SYSTEM_DRIVER_MISMATCH; }
int cuCtxGetCurrent(void) { return SYSTEM_DRIVER_MISMATCH; }
int cuDevicePrimaryCtxRetain(void) { return SYSTEM_DRIVER_MISMATCH; }
int cuGetErrorName(void) { return SYSTEM_DRIVER_MISMATCH; }
int cuPointerGetAttributes(void) { return SYSTEM_DRIVER_MISMATCH; }

int nvrtcVersion(int* major, int* minor) {
    *major = 99;
    *minor = 0;
    return 0;
}
