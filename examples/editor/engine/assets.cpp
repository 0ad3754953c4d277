#include "assets.hpp"

#include <stb_image.h>

#include <algorithm>

plait::Result<plait_color32> Texture::pixel(int x, int y) const {
    if (x < 0 || y < 0 || x >= width || y >= height) return plait::fail(name + " has no such pixel");
    return pixels[y * width + x];
}

void Assets::load(std::string name, plait::Promise<std::shared_ptr<Texture>> promise) {
    jobs_.remove_if([](const std::future<void> &job) {
        return job.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    jobs_.push_back(std::async(std::launch::async, [this, name, promise = std::move(promise)]() mutable {
        if (const auto texture = find_or_decode(name))
            promise.complete(texture);
        else
            promise.fail("cannot load the texture \"" + name + "\": " + stbi_failure_reason());
    }));
}

std::shared_ptr<Texture> Assets::find_or_decode(const std::string &name) {
    const std::lock_guard<std::mutex> guard(cache_lock_);
    if (const auto cached = cache_[name].lock()) return cached;

    const auto texture = std::make_shared<Texture>();
    const std::string path = (folder_ / (name + ".png")).string();
    stbi_uc *bytes = stbi_load(path.c_str(), &texture->width, &texture->height, nullptr, STBI_rgb_alpha);
    if (!bytes) return nullptr;

    const auto *pixels = reinterpret_cast<const plait_color32 *>(bytes);
    texture->pixels.assign(pixels, pixels + texture->width * texture->height);
    stbi_image_free(bytes);
    texture->name = name;
    cache_[name] = texture;
    return texture;
}

void Assets::wait_until_idle() {
    // Such a future waits for its thread when it is destroyed.
    jobs_.clear();
}

std::vector<std::string> Assets::names() const {
    std::vector<std::string> found;
    for (const auto &file : std::filesystem::directory_iterator(folder_)) {
        if (file.path().extension() == ".png") found.push_back(file.path().stem().string());
    }
    std::sort(found.begin(), found.end());
    return found;
}

size_t Assets::count_in_memory() {
    const std::lock_guard<std::mutex> guard(cache_lock_);
    return std::count_if(cache_.begin(), cache_.end(),
                         [](const auto &kept) { return !kept.second.expired(); });
}
