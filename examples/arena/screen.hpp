// Discs and text on a picture, which is shown in a window if there is one.
#pragma once

#include <SDL.h>
#include <plait.h>

#include <string>

class Screen {
public:
    Screen(int width, int height, bool wants_window);
    Screen(const Screen &) = delete;
    ~Screen();

    bool has_window() const {
        return window != nullptr;
    }

    /// Reads the keyboard and the window's events. Call it once a frame.
    void take_events();

    /// Whether the player has closed the window or pressed Escape.
    bool is_closed() const {
        return closed;
    }

    void clear(plait_vec3 color);
    void disc(plait_vec2 centre, float radius, plait_vec3 color);
    void text(int row, const std::string &line, plait_vec3 color);

    /// Shows the picture, and waits until `seconds` have passed since the last one.
    void show(float seconds);
    bool save(const std::string &path);

private:
    void fill(SDL_Rect area, plait_vec3 color);

    SDL_Surface *picture;
    SDL_Window *window = nullptr;
    bool closed = false;
    double next_frame_ms = 0;
};
