#include "tools/import/gltf/draco.h"

#include <draco/compression/decode.h>
#include <map>

struct draco_mesh {
    std::unique_ptr<draco::Mesh> decoded;
    std::vector<uint32_t> indices;
    std::map<uint32_t, std::vector<float>> attributes;
};

draco_mesh *draco_decode(const char *bytes, size_t size, bool *too_large) try {
    draco::DecoderBuffer buffer;
    buffer.Init(bytes, size);
    auto result = draco::Decoder().DecodeMeshFromBuffer(&buffer);
    if (!result.ok())
        return nullptr;
    auto mesh = std::make_unique<draco_mesh>();
    mesh->decoded = std::move(result).value();
    for (draco::FaceIndex face(0); face < mesh->decoded->num_faces(); ++face)
        for (draco::PointIndex corner : mesh->decoded->face(face))
            mesh->indices.push_back(corner.value());
    return mesh.release();
} catch (const std::exception &) {
    *too_large = true;
    return nullptr;
}

void draco_free(draco_mesh *mesh) {
    delete mesh;
}

const uint32_t *draco_indices(const draco_mesh *mesh, size_t *count) {
    *count = mesh->indices.size();
    return mesh->indices.data();
}

const float *draco_attribute(draco_mesh *mesh, uint32_t id, size_t width, size_t *count) try {
    int32_t index = mesh->decoded->GetAttributeIdByUniqueId(id);
    draco::PointAttribute *attribute = index < 0 ? nullptr : mesh->decoded->attribute(index);
    if (!attribute || static_cast<size_t>(attribute->num_components()) != width)
        return nullptr;
    attribute->set_normalized(false);
    *count = mesh->decoded->num_points();
    std::vector<float> &values = mesh->attributes[id];
    values.resize(*count * width);
    for (uint32_t i = 0; i < *count; i++)
        if (!attribute->ConvertValue(attribute->mapped_index(draco::PointIndex(i)), &values[i * width]))
            return nullptr;
    return values.data();
} catch (const std::exception &) {
    return nullptr;
}
