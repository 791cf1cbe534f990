/* Contexts, and each thread's stack of them.
 *
 * A context here is little more than a device, some flags and a count of users. It owns no memory:
 * all the contexts of a device share the device's. So destroying one frees nothing, until it is the
 * last that is in use. Then the whole device is reset, which frees what all of them allocated. */
#include "driver/internal.h"

enum { MAX_STACK_DEPTH = 256 };

static _Thread_local struct {
    drv_context *stack[MAX_STACK_DEPTH];
    int depth;
    drv_context *implicit; /* current while the stack is empty; only the runtime sets it */
} this_thread;

drv_device *drv_context_device(const drv_context *context) {
    return context->device;
}

int drv_context_ordinal(const drv_context *context) {
    return context->device->ordinal;
}

unsigned drv_context_flags(const drv_context *context) {
    return context->flags;
}

static int check_flags(unsigned flags) {
    DRV_NEED(!(flags & ~(unsigned)CUDA_CTX_FLAGS_MASK));
    return CUDA_SUCCESS;
}

int drv_context_set_flags(drv_context *context, unsigned flags) {
    DRV_TRY(check_flags(flags));
    context->flags = flags;
    return CUDA_SUCCESS;
}

/* It compares addresses only, since the pointer may be anything. */
static bool is_primary(const drv_context *context) {
    for (int ordinal = 0; ordinal < DRV_DEVICE_COUNT; ordinal++)
        if (context == &drv_devices()[ordinal].primary)
            return true;
    return false;
}

static bool is_alive(const drv_context *context) {
    return context && (is_primary(context) || drv_handle_is(context, DRV_HANDLE_CONTEXT));
}

int drv_context_check(const drv_context *context) {
    return is_alive(context) ? CUDA_SUCCESS : drv_error(CUDA_ERROR_INVALID_CONTEXT);
}

/* ---- The current context ---- */

drv_context *drv_context_current(void) {
    if (this_thread.depth == 0)
        return this_thread.implicit;
    return this_thread.stack[this_thread.depth - 1];
}

int drv_context_require(drv_context **context) {
    *context = drv_context_current();
    if (is_alive(*context))
        return CUDA_SUCCESS;
    return drv_fail(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
}

drv_context *drv_context_default(void) {
    drv_context *current = drv_context_current();
    return is_alive(current) ? current : &drv_devices()[0].primary;
}

void drv_adopt_thread(void) {
    if (this_thread.implicit)
        return;
    drv_device *first = &drv_devices()[0];
    drv_initialise();
    drv_primary_keep(first);
    this_thread.implicit = &first->primary;
}

int drv_context_push(drv_context *context) {
    DRV_TRY(drv_context_check(context));
    if (this_thread.depth == MAX_STACK_DEPTH)
        return drv_refuse(CUDA_ERROR_OUT_OF_MEMORY, "a thread's stack holds at most %d contexts",
                          MAX_STACK_DEPTH);
    this_thread.stack[this_thread.depth++] = context;
    return CUDA_SUCCESS;
}

/* The implicit context is not on the stack, so it stays. */
static void drop_top(void) {
    if (this_thread.depth > 0)
        this_thread.depth--;
}

int drv_context_pop(drv_context **popped) {
    drv_context *current = drv_context_current();
    if (popped)
        *popped = current;
    if (!current)
        return drv_error(CUDA_ERROR_INVALID_CONTEXT);
    drop_top();
    return CUDA_SUCCESS;
}

int drv_context_set_current(drv_context *context) {
    if (context)
        DRV_TRY(drv_context_check(context));
    drop_top();
    return context ? drv_context_push(context) : CUDA_SUCCESS;
}

/* ---- Lifetimes ---- */

/* It needs the device's context_lock. */
static bool is_primary_active(const drv_device *device) {
    return device->primary.users > 0 || device->is_primary_kept;
}

/* It needs the device's context_lock. */
static void reset_if_unused(drv_device *device) {
    if (!is_primary_active(device) && device->created_contexts == 0)
        drv_device_reset(device);
}

int drv_context_create(drv_device *device, unsigned flags, drv_context **context) {
    DRV_NEED(context);
    DRV_TRY(check_flags(flags));
    drv_context *created = drv_handle_create(DRV_HANDLE_CONTEXT, sizeof *created);
    if (!created)
        return drv_error(CUDA_ERROR_OUT_OF_MEMORY);
    created->device = device;
    created->flags = flags;
    created->users = 1;
    pthread_mutex_lock(&device->context_lock);
    device->created_contexts++;
    pthread_mutex_unlock(&device->context_lock);
    *context = created;
    return drv_context_push(created);
}

int drv_context_destroy(drv_context *context) {
    if (!drv_handle_is(context, DRV_HANDLE_CONTEXT))
        return drv_error(CUDA_ERROR_INVALID_CONTEXT);
    drv_device *device = context->device;
    drv_handle_retire(context);
    if (drv_context_current() == context)
        drop_top();
    pthread_mutex_lock(&device->context_lock);
    device->created_contexts--;
    reset_if_unused(device);
    pthread_mutex_unlock(&device->context_lock);
    return CUDA_SUCCESS;
}

void drv_context_retain(drv_context *context) {
    pthread_mutex_lock(&context->device->context_lock);
    context->users++;
    pthread_mutex_unlock(&context->device->context_lock);
}

static int release_primary(drv_device *device) {
    pthread_mutex_lock(&device->context_lock);
    const bool was_retained = device->primary.users > 0;
    if (was_retained) {
        device->primary.users--;
        reset_if_unused(device);
    }
    pthread_mutex_unlock(&device->context_lock);
    return was_retained ? CUDA_SUCCESS : drv_error(CUDA_ERROR_INVALID_CONTEXT);
}

int drv_context_release(drv_context *context) {
    if (is_primary(context))
        return release_primary(context->device);
    pthread_mutex_lock(&context->device->context_lock);
    context->users--;
    const bool was_last = context->users == 0;
    pthread_mutex_unlock(&context->device->context_lock);
    return was_last ? drv_context_destroy(context) : CUDA_SUCCESS;
}

drv_context *drv_primary_context(drv_device *device) {
    return &device->primary;
}

void drv_primary_keep(drv_device *device) {
    device->is_primary_kept = true;
}

bool drv_primary_is_active(drv_device *device) {
    pthread_mutex_lock(&device->context_lock);
    const bool is_active = is_primary_active(device);
    pthread_mutex_unlock(&device->context_lock);
    return is_active;
}

void drv_primary_reset(drv_device *device) {
    pthread_mutex_lock(&device->context_lock);
    if (device->created_contexts == 0)
        drv_device_reset(device);
    pthread_mutex_unlock(&device->context_lock);
}
