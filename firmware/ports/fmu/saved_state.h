/* FMI's functions that save, restore and serialize an instance's state (section 2.1.8). */
#ifndef FMU_SAVED_STATE_H
#define FMU_SAVED_STATE_H

/* An fmi2FMUstate is a run_state. Its serialized form is this header, and then the run_state's bytes. */
typedef struct {
    char guid[sizeof MODEL_GUID];
    unsigned char checksum[sizeof(uint32_t)];
} state_header;

#define SERIALIZED_SIZE (sizeof(state_header) + sizeof(run_state))

/* Another process loads the library elsewhere, so a pointer to its constants is stored as an offset from this one. */
#define POINTER_ORIGIN ((uintptr_t)variables)

/* The checksum is 32-bit FNV-1a. */
static state_header header_for(const unsigned char *state)
{
    state_header header = {MODEL_GUID, {0u}};
    uint32_t hash = 2166136261u;

    for (size_t i = 0u; i < sizeof(run_state); i++) {
        hash = (hash ^ state[i]) * 16777619u;
    }
    memcpy(header.checksum, &hash, sizeof hash);
    return header;
}

static bool has_state(instance *self, const void *state, const char *function)
{
    if (state == NULL) {
        (void)fail(self, function, "the state is a null pointer.");
    }
    return (self != NULL) && (state != NULL);
}

static run_state *new_state(instance *self, const char *function)
{
    run_state *state = self->importer.allocateMemory(1u, sizeof *state);

    if (state == NULL) {
        (void)fail(self, function, "there is no memory for the state.");
    }
    return state;
}

FMI2_Export fmi2Status FMI2(GetFMUstate)(fmi2Component component, fmi2FMUstate *state)
{
    instance *self = component;

    if (!has_state(self, state, __func__)) {
        return fmi2Error;
    }
    if (*state == NULL) {
        *state = new_state(self, __func__);
    }
    if (*state == NULL) {
        return fmi2Error;
    }
    memcpy(*state, &self->run, sizeof self->run);
    return fmi2OK;
}

/* Also after a stall or an error, from which it is the way back. */
FMI2_Export fmi2Status FMI2(SetFMUstate)(fmi2Component component, fmi2FMUstate state)
{
    instance *self = component;

    if (!has_state(self, state, __func__)) {
        return fmi2Error;
    }
    memcpy(&self->run, state, sizeof self->run);
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(FreeFMUstate)(fmi2Component component, fmi2FMUstate *state)
{
    const instance *self = component;

    if (self == NULL) {
        return fmi2Error;
    }
    if ((state != NULL) && (*state != NULL)) {
        self->importer.freeMemory(*state);
        *state = NULL;
    }
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(SerializedFMUstateSize)(fmi2Component component, fmi2FMUstate state, size_t *size)
{
    if (!has_state(component, state, __func__)) {
        return fmi2Error;
    }
    *size = SERIALIZED_SIZE;
    return fmi2OK;
}

FMI2_Export fmi2Status FMI2(SerializeFMUstate)(fmi2Component component, fmi2FMUstate state, fmi2Byte bytes[],
                                               size_t size)
{
    run_state stored;

    if (!has_state(component, state, __func__)) {
        return fmi2Error;
    }
    if (size < SERIALIZED_SIZE) {
        return fail(component, __func__, "the buffer is smaller than fmi2SerializedFMUstateSize gave.");
    }
    memcpy(&stored, state, sizeof stored);
    model_shift_pointers(&stored.model, 0u - POINTER_ORIGIN);
    const state_header header = header_for((const unsigned char *)&stored);

    memcpy(bytes, &header, sizeof header);
    memcpy(&bytes[sizeof header], &stored, sizeof stored);
    return fmi2OK;
}

static bool is_our_state(const fmi2Byte bytes[], size_t size)
{
    if (size < SERIALIZED_SIZE) {
        return false;
    }
    const state_header header = header_for((const unsigned char *)&bytes[sizeof(state_header)]);

    return memcmp(bytes, &header, sizeof header) == 0;
}

/* It always allocates: the standard does not promise that `*state` holds a state, or null. */
FMI2_Export fmi2Status FMI2(DeSerializeFMUstate)(fmi2Component component, const fmi2Byte bytes[], size_t size,
                                                 fmi2FMUstate *state)
{
    if (!has_state(component, state, __func__)) {
        return fmi2Error;
    }
    if (!is_our_state(bytes, size)) {
        return fail(component, __func__, "the state is damaged, or is from another FMU or another export of this one.");
    }
    run_state *restored = new_state(component, __func__);

    if (restored == NULL) {
        return fmi2Error;
    }
    memcpy(restored, &bytes[sizeof(state_header)], sizeof *restored);
    model_shift_pointers(&restored->model, POINTER_ORIGIN);
    *state = restored;
    return fmi2OK;
}

#endif
