/* What Wine 8 lacks of Windows. set_up.py builds this under the name of each library that it stands in for. */
#include <stddef.h>
#include <stdint.h>

#define INVALID_PARAMETER ((int32_t)0xC000000Du)
#define DISPOSITION_EX 64
#define RENAME_EX 65
#define BASIC_INFORMATION 4
#define BASIC_INFORMATION_BYTES 40u
#define READ_ATTRIBUTES 0x80u
#define SHARE_ALL 7u

uint8_t SystemFunction036(void *buffer, uint32_t length); /* RtlGenRandom */
int32_t NtClose(void *file);
int32_t NtOpenFile(void **file, uint32_t access, void *name, void *status, uint32_t sharing, uint32_t options);
int32_t NtQueryInformationFile(void *file, void *status, void *information, uint32_t length, int kind);
int32_t NtSetInformationFile(void *file, void *status, void *information, uint32_t length, int kind);
int32_t NtLockFile(void *file, void *event, void *routine, void *context, void *status, void *offset, void *length,
                   void *key, uint8_t at_once, uint8_t exclusive);

/* For pydantic's Rust. */
int own_ProcessPrng(void *buffer, size_t length)
{
    return SystemFunction036(buffer, (uint32_t)length);
}

/* Wine refuses a block for the status. */
int32_t own_NtLockFile(void *file, void *event, void *routine, void *context, void *status, void *offset, void *length,
                       void *key, uint8_t at_once, uint8_t exclusive)
{
    (void)status;
    return NtLockFile(file, event, routine, context, NULL, offset, length, key, at_once, exclusive);
}

/* With this answer, zig deletes and renames in the older way. */
int32_t own_NtSetInformationFile(void *file, void *status, void *information, uint32_t length, int kind)
{
    if ((kind == DISPOSITION_EX) || (kind == RENAME_EX)) {
        return INVALID_PARAMETER;
    }
    return NtSetInformationFile(file, status, information, length, kind);
}

/* Wine's own does not find a name that is relative to an open folder. */
int32_t own_NtQueryAttributesFile(void *name, void *information)
{
    void *file;
    uintptr_t status[2];
    int32_t result = NtOpenFile(&file, READ_ATTRIBUTES, name, status, SHARE_ALL, 0u);

    if (result == 0) {
        result = NtQueryInformationFile(file, status, information, BASIC_INFORMATION_BYTES, BASIC_INFORMATION);
        (void)NtClose(file);
    }
    return result;
}
