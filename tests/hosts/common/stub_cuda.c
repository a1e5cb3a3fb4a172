// The toolkit's stub of the driver, and an NVRTC that is too old for the kernels.

enum { STUB_LIBRARY = 34 };

int cuInit(void) { return STUB_LIBRARY; }

int nvrtcVersion(int* major, int* minor) {
    *major = 11;
    *minor = 5;
    return 0;
}
