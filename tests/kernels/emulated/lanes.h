/* A vector whose lane i is `value`. */
#define LANE_BY_LANE(Type, value)                                                        \
    ({                                                                                   \
        Type result;                                                                     \
        for (size_t i = 0; i < sizeof result / sizeof result[0]; i++) result[i] = value; \
        result;                                                                          \
    })
