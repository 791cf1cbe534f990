/* Arrays, textures and surfaces of floats, for the cases that need them. */
#pragma once
#include <vector>

// A square array. If it is filled, each texel holds its number.
struct image {
    static constexpr int side = 16, texels = side * side, pitch = side * sizeof(float);
    cudaArray_t array;

    explicit image(bool is_filled = true) {
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
        cudaMallocArray(&array, &format, side, side, cudaArraySurfaceLoadStore);
        std::vector<float> values(texels);
        for (int k = 0; k < texels; k++)
            values[k] = k;
        if (is_filled)
            cudaMemcpy2DToArray(array, 0, 0, values.data(), pitch, pitch, side,
                                cudaMemcpyHostToDevice);
        cudaDeviceSynchronize();
    }

    image(const image &) = delete;
    ~image() {
        cudaFreeArray(array);
    }

    operator cudaResourceDesc() const {
        cudaResourceDesc resource = {};
        resource.res.array.array = array;
        return resource;
    }

    template <class F>
    bool is(F value) const {
        std::vector<float> values(texels);
        cudaMemcpy2DFromArray(values.data(), pitch, array, 0, 0, pitch, side,
                              cudaMemcpyDeviceToHost);
        for (int k = 0; k < texels; k++)
            if (!(values[k] == value(k)))
                return false;
        return true;
    }
};

struct texture_object {
    cudaTextureObject_t handle;

    explicit texture_object(cudaResourceDesc resource,
                            cudaTextureFilterMode filter = cudaFilterModePoint) {
        cudaTextureDesc description = {};
        description.filterMode = filter;
        cudaCreateTextureObject(&handle, &resource, &description, nullptr);
    }

    texture_object(const texture_object &) = delete;
    ~texture_object() {
        cudaDestroyTextureObject(handle);
    }
    operator cudaTextureObject_t() const {
        return handle;
    }
};

struct surface_object {
    cudaSurfaceObject_t handle;

    explicit surface_object(cudaResourceDesc resource) {
        cudaCreateSurfaceObject(&handle, &resource);
    }

    surface_object(const surface_object &) = delete;
    ~surface_object() {
        cudaDestroySurfaceObject(handle);
    }
    operator cudaSurfaceObject_t() const {
        return handle;
    }
};

inline cudaResourceDesc linear_floats(float *data, int count) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {data, cudaCreateChannelDesc<float>(), count * sizeof(float)};
    return resource;
}

// One thread for each texel of an image.
const dim3 image_block(image::side, image::side);
