/* The whole decoder as one ONNX Runtime operator, rushlight.Decoder. The runtime sees no KV cache: the session's
   option rushlight.sequence is the address of a Sequence, which its owner fills in before each pass. */
#include <stdlib.h>
#include <string.h>

#include "decoder.h"
#include "onnxruntime.h"

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

#define TRY(call)                     \
    do {                              \
        OrtStatus *status = (call);   \
        if (status) return status;    \
    } while (0)

enum { TOKENS, MASK, ROWS, PLAN, WEIGHTS, INPUTS };
enum { LOGITS, TAIL_LOGITS, OUTPUTS };
enum { MAX_THREADS = 1024 };

typedef struct {
    void *data;
    size_t count;
} Tensor;

typedef struct {
    size_t threads;
    Sequence *sequence;
    Tensor weights;
    Model model;
    Decoder *decoder; /* Opened by the first pass, which brings the weights. */
} Operator;

static const OrtApi *ort;

static OrtStatus *failure(const char *message) {
    return message ? ort->CreateStatus(ORT_INVALID_ARGUMENT, message) : NULL;
}

static OrtStatus *read_input(OrtKernelContext *context, size_t index, Tensor *tensor) {
    const OrtValue *value;
    OrtShape *shape;
    TRY(ort->KernelContext_GetInput(context, index, &value));
    if (!value) return failure("an input is missing");
    TRY(ort->GetTensorMutableData(value, &tensor->data));
    TRY(ort->GetTensorTypeAndShape(value, &shape));
    OrtStatus *status = ort->GetTensorShapeElementCount(shape, &tensor->count);
    ort->ReleaseTensorTypeAndShapeInfo(shape);
    return status;
}

static OrtStatus *open_output(OrtKernelContext *context, size_t index, size_t rows, size_t vocab, void **data) {
    OrtValue *value;
    TRY(ort->KernelContext_GetOutput(context, index, (int64_t[]){1, (int64_t)rows, (int64_t)vocab}, 3, &value));
    return value ? ort->GetTensorMutableData(value, data) : failure("an output is missing");
}

static const char *open_decoder(Operator *self, Tensor plan, Tensor weights) {
    if (self->decoder)
        return weights.data == self->weights.data && weights.count == self->weights.count ? NULL : "the weights moved";
    if (!best_kernels()) return "this processor lacks the instructions that the kernels need";
    model_close(&self->model);
    const char *error = model_open(&self->model, plan.data, plan.count, weights.data, weights.count);
    if (error) return error;
    self->weights = weights;
    self->decoder = decoder_open(&self->model, best_kernels(), self->threads, gains_by_streaming());
    return self->decoder ? NULL : "memory ran out";
}

static OrtStatus *compute(void *kernel, OrtKernelContext *context) {
    Operator *self = kernel;
    Tensor inputs[INPUTS];
    for (size_t index = 0; index < INPUTS; index++) TRY(read_input(context, index, &inputs[index]));
    TRY(failure(open_decoder(self, inputs[PLAN], inputs[WEIGHTS])));
    size_t count = inputs[TOKENS].count, vocab = self->model.vocab;
    size_t rows = inputs[ROWS].count == 1 ? *(uint64_t *)inputs[ROWS].data : 0;
    if (rows < 1 || rows > MAX_LOGIT_ROWS) return failure("the rows of logits wanted are out of range");
    void *last, *tail;
    TRY(open_output(context, LOGITS, 1, vocab, &last));
    TRY(open_output(context, TAIL_LOGITS, rows, vocab, &tail));
    TRY(failure(decoder_run(self->decoder, self->sequence, inputs[TOKENS].data, count, rows, tail)));
    memcpy(last, (float *)tail + (rows - 1) * vocab, vocab * sizeof(float));
    return NULL;
}

static OrtStatus *create(const OrtCustomOp *op, const OrtApi *api, const OrtKernelInfo *info, void **kernel) {
    OrtPairs *settings;
    TRY(api->KernelInfo_GetConfigEntries(info, &settings));
    const char *setting = api->GetKeyValue(settings, "rushlight.threads");
    long threads = setting ? strtol(setting, NULL, 10) : 1;
    setting = api->GetKeyValue(settings, "rushlight.sequence");
    Sequence *sequence = setting ? (Sequence *)(uintptr_t)strtoull(setting, NULL, 10) : NULL;
    api->ReleaseKeyValuePairs(settings);
    if (!sequence) return failure("rushlight.sequence is not set");
    if (threads < 1) return failure("rushlight.threads must be 1 or more");
    Operator *self = *kernel = calloc(1, sizeof(Operator));
    if (!self) return failure("memory ran out");
    self->threads = at_most((size_t)threads, MAX_THREADS);
    self->sequence = sequence;
    return NULL;
}

static void destroy(void *kernel) {
    Operator *self = kernel;
    if (!self) return;
    decoder_close(self->decoder);
    model_close(&self->model);
    free(self);
}

static const char *name(const OrtCustomOp *op) { return "Decoder"; }
static const char *provider(const OrtCustomOp *op) { return "CPUExecutionProvider"; }
static size_t input_count(const OrtCustomOp *op) { return INPUTS; }
static size_t output_count(const OrtCustomOp *op) { return OUTPUTS; }
static int input_type(const OrtCustomOp *op, size_t index) { return index == WEIGHTS ? ORT_UINT8 : ORT_INT64; }
static int output_type(const OrtCustomOp *op, size_t index) { return ORT_FLOAT; }
static int the_usual(const OrtCustomOp *op, size_t index) { return 0; } /* Required, and in ordinary memory. */

static const OrtCustomOp decoder_operator = {
    .version = 16,
    .GetName = name,
    .GetExecutionProviderType = provider,
    .GetInputType = input_type,
    .GetInputTypeCount = input_count,
    .GetOutputType = output_type,
    .GetOutputTypeCount = output_count,
    .KernelDestroy = destroy,
    .GetInputCharacteristic = the_usual,
    .GetOutputCharacteristic = the_usual,
    .GetInputMemoryType = the_usual,
    .CreateKernelV2 = create,
    .KernelComputeV2 = compute,
};

EXPORT OrtStatus *RegisterCustomOps(OrtSessionOptions *options, const OrtApiBase *base) {
    static OrtDomain *domain; /* Sessions borrow it, so it is never freed. */
    ort = base->GetApi(ORT_API_VERSION);
    if (!ort) return base->GetApi(1)->CreateStatus(ORT_INVALID_ARGUMENT, "this ONNX Runtime is too old");
    if (!domain) {
        TRY(ort->CreateCustomOpDomain("rushlight", &domain));
        TRY(ort->CustomOpDomain_Add(domain, &decoder_operator));
    }
    return ort->AddCustomOpDomain(options, domain);
}

EXPORT size_t rushlight_segment_bytes(size_t layers, size_t kv_heads, size_t head_size) {
    return segment_bytes(&(Model){.layer_count = layers, .kv_heads = kv_heads, .head_size = head_size});
}

EXPORT const char *rushlight_instruction_set(void) { return best_kernels() ? best_kernels()->name : NULL; }
