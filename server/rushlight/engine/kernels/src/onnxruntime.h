/* The part of ONNX Runtime's C API that the operator uses. Its wheels ship no header.
   The API is a table of functions that only grows, so an entry's number never changes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { ORT_API_VERSION = 24, ORT_INVALID_ARGUMENT = 2 };
enum { ORT_FLOAT = 1, ORT_UINT8 = 2, ORT_INT64 = 7 };

typedef struct OrtStatus OrtStatus;
typedef struct OrtValue OrtValue;
typedef struct OrtShape OrtShape;
typedef struct OrtPairs OrtPairs;
typedef struct OrtDomain OrtDomain;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtKernelInfo OrtKernelInfo;
typedef struct OrtKernelContext OrtKernelContext;
typedef struct OrtCustomOp OrtCustomOp;

#define ORT_ENTRY(number, result, name, ...) \
    struct {                                 \
        void *before_##name[number];         \
        result (*name)(__VA_ARGS__);         \
    }

typedef union {
    OrtStatus *(*CreateStatus)(int code, const char *message);
    ORT_ENTRY(26, OrtStatus *, CreateCustomOpDomain, const char *, OrtDomain **);
    ORT_ENTRY(27, OrtStatus *, CustomOpDomain_Add, OrtDomain *, const OrtCustomOp *);
    ORT_ENTRY(28, OrtStatus *, AddCustomOpDomain, OrtSessionOptions *, OrtDomain *);
    ORT_ENTRY(51, OrtStatus *, GetTensorMutableData, const OrtValue *, void **);
    ORT_ENTRY(64, OrtStatus *, GetTensorShapeElementCount, const OrtShape *, size_t *);
    ORT_ENTRY(65, OrtStatus *, GetTensorTypeAndShape, const OrtValue *, OrtShape **);
    ORT_ENTRY(90, OrtStatus *, KernelContext_GetInput, const OrtKernelContext *, size_t, const OrtValue **);
    ORT_ENTRY(91, OrtStatus *, KernelContext_GetOutput, OrtKernelContext *, size_t, const int64_t *, size_t,
              OrtValue **);
    ORT_ENTRY(99, void, ReleaseTensorTypeAndShapeInfo, OrtShape *);
    ORT_ENTRY(297, const char *, GetKeyValue, const OrtPairs *, const char *);
    ORT_ENTRY(300, void, ReleaseKeyValuePairs, OrtPairs *);
    ORT_ENTRY(391, OrtStatus *, KernelInfo_GetConfigEntries, const OrtKernelInfo *, OrtPairs **);
} OrtApi;

typedef struct {
    const OrtApi *(*GetApi)(uint32_t version);
} OrtApiBase;

/* As of version 16, after which the runtime reads no further. */
struct OrtCustomOp {
    uint32_t version;
    void *CreateKernel;
    const char *(*GetName)(const OrtCustomOp *);
    const char *(*GetExecutionProviderType)(const OrtCustomOp *);
    int (*GetInputType)(const OrtCustomOp *, size_t);
    size_t (*GetInputTypeCount)(const OrtCustomOp *);
    int (*GetOutputType)(const OrtCustomOp *, size_t);
    size_t (*GetOutputTypeCount)(const OrtCustomOp *);
    void *KernelCompute;
    void (*KernelDestroy)(void *);
    int (*GetInputCharacteristic)(const OrtCustomOp *, size_t);
    int (*GetOutputCharacteristic)(const OrtCustomOp *, size_t);
    int (*GetInputMemoryType)(const OrtCustomOp *, size_t);
    void *for_variadic_operators[4];
    OrtStatus *(*CreateKernelV2)(const OrtCustomOp *, const OrtApi *, const OrtKernelInfo *, void **);
    OrtStatus *(*KernelComputeV2)(void *, OrtKernelContext *);
};
