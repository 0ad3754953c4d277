// Loads textures on other threads. One stays in memory for as long as a script or a sprite holds it.
#pragma once

#include <filesystem>
#include <future>
#include <list>
#include <map>
#include <mutex>
#include <plait.hpp>

struct Asset {
    std::string name;
};

struct Texture : Asset {
    int width = 0, height = 0;
    /// Row by row, from the top.
    std::vector<plait_color32> pixels;

    plait::Result<plait_color32> pixel(int x, int y) const;
};

class Assets {
public:
    explicit Assets(std::filesystem::path folder) : folder_(std::move(folder)) {}

    void load(std::string name, plait::Promise<std::shared_ptr<Texture>> promise);
    void wait_until_idle();
    /// The same at once, on this thread. It is null if the file cannot be read.
    std::shared_ptr<Texture> find_or_decode(const std::string &name);

    /// The names of all the textures in the folder, in order.
    std::vector<std::string> names() const;
    size_t count_in_memory();

private:
    std::filesystem::path folder_;
    std::mutex cache_lock_;
    std::map<std::string, std::weak_ptr<Texture>> cache_;
    std::list<std::future<void>> jobs_; // Last, so that they end before the cache does.
};
