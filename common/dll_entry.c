/* Windows calls this as it loads the DLL, which is linked without start-up code and has nothing to set up. */
int DllMainCRTStartup(const void *module, unsigned long reason, const void *reserved)
{
    (void)module;
    (void)reason;
    (void)reserved;
    return 1;
}
