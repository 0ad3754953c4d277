// Connects Dear ImGui to SDL: to a window where there is a display, and otherwise to a picture in memory.
#pragma once

#include <SDL.h>
#include <imgui.h>

#include "../engine/assets.hpp"

class Screen {
public:
    static constexpr int WIDTH = 1280, HEIGHT = 720;

    explicit Screen(bool wants_window);
    Screen(const Screen &) = delete;
    ~Screen();

    bool has_window() const {
        return window_ != nullptr;
    }

    /// Passes the input to Dear ImGui and starts its frame. False once the user has closed the window.
    bool begin_frame(float dt);
    void end_frame();
    /// Instead of `end_frame`: saves the frame as a BMP file, and does not show it.
    bool save_frame(const std::string &path);

    ImTextureID upload(const Texture &texture);

private:
    SDL_Texture *upload(const void *pixels, int width, int height);
    void render();

    SDL_Window *window_ = nullptr;
    SDL_Surface *picture_;
    SDL_Renderer *renderer_;
    std::map<std::string, SDL_Texture *> uploaded_;
};
