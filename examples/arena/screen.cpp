// Draws with SDL's software surfaces alone, so that the game also runs where there is no display.
#include "screen.hpp"

#include <algorithm>
#include <cmath>

constexpr int GLYPH_SIDE = 5, GLYPH_DOTS = GLYPH_SIDE * GLYPH_SIDE;
constexpr unsigned GLYPH_COUNT = 64;

/// The letters from the space to the underscore. Each is a square of dots, row by row from its highest bit.
static const unsigned GLYPHS[GLYPH_COUNT] = {
    0x0000000, 0x0421004, 0x0a50000, 0x0afabea, 0x0fa38be, 0x19d1173, 0x0c9324d, 0x0420000,
    0x0221082, 0x0821088, 0x0051140, 0x0023880, 0x0000088, 0x0003800, 0x0000004, 0x0111110,
    0x0e9d72e, 0x046108e, 0x1e0ba1f, 0x1e0b83e, 0x1297c42, 0x1f8783e, 0x0e87a2e, 0x1f08884,
    0x0e8ba2e, 0x0e8bc2e, 0x0020080, 0x0020088, 0x0222082, 0x00701c0, 0x0820888, 0x0e09804,
    0x0eade0e, 0x0e8fe31, 0x1e8fa3e, 0x0f8420f, 0x1e8c63e, 0x1f87a1f, 0x1f87a10, 0x0f84e2f,
    0x118fe31, 0x0e2108e, 0x010862e, 0x1197251, 0x108421f, 0x11dd631, 0x11cd671, 0x0e8c62e,
    0x1e8fa10, 0x0e8d64d, 0x1e8fa51, 0x0f8383e, 0x1f21084, 0x118c62e, 0x118c544, 0x118d771,
    0x1151151, 0x1151084, 0x1f1111f, 0x0621086, 0x1041041, 0x0c2108c, 0x0450000, 0x000001f};

Screen::Screen(int width, int height, bool wants_window)
    : picture(SDL_CreateRGBSurfaceWithFormat(0, width, height, 24, SDL_PIXELFORMAT_BGR24)) {
    if (!wants_window) return;
    const bool has_video = SDL_Init(SDL_INIT_VIDEO) == 0;
    if (!has_video) return;

    // With no display, SDL falls back on a driver that shows nothing.
    const std::string driver = SDL_GetCurrentVideoDriver();
    if (driver == "dummy" || driver == "offscreen") return;
    window = SDL_CreateWindow("Plait arena: arrow keys to move, R to rewind", SDL_WINDOWPOS_CENTERED,
                              SDL_WINDOWPOS_CENTERED, width, height, 0);
}

Screen::~Screen() {
    SDL_FreeSurface(picture);
    SDL_Quit();
}

void Screen::take_events() {
    if (!window) return;

    SDL_Event event;
    while (SDL_PollEvent(&event)) {
        const bool is_escape = event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE;
        if (is_escape || event.type == SDL_QUIT) closed = true;
    }
}

void Screen::fill(SDL_Rect area, plait_vec3 color) {
    const auto level = [](float part) {
        return static_cast<Uint8>(part > 0 ? std::min(part, 1.0f) * 255 : 0);
    };
    SDL_FillRect(picture, &area, SDL_MapRGB(picture->format, level(color.x), level(color.y), level(color.z)));
}

void Screen::clear(plait_vec3 color) {
    fill({0, 0, picture->w, picture->h}, color);
}

void Screen::disc(plait_vec2 centre, float radius, plait_vec3 color) {
    // Scripts can write any float, NaN included.
    const bool is_drawable =
        radius > 0 && radius < 1e3f && std::abs(centre.x) < 1e4f && std::abs(centre.y) < 1e4f;
    if (!is_drawable) return;

    for (float y = 0.5f - radius; y < radius; y++) {
        const int half_width = static_cast<int>(std::sqrt(radius * radius - y * y) + 0.5f);
        const int left = static_cast<int>(centre.x) - half_width;
        const int top = static_cast<int>(std::floor(centre.y + y));
        fill({left, top, 2 * half_width, 1}, color);
    }
}

/// Any letter that has no glyph is a question mark.
static unsigned glyph_of(unsigned char letter) {
    const unsigned index = static_cast<unsigned>(SDL_toupper(letter) - ' ');
    return GLYPHS[index < GLYPH_COUNT ? index : '?' - ' '];
}

void Screen::text(int row, const std::string &line, plait_vec3 color) {
    // All in pixels.
    constexpr int DOT = 2, MARGIN = 10, LETTER_WIDTH = 6 * DOT, ROW_HEIGHT = 8 * DOT;

    int x = MARGIN;
    for (const unsigned char letter : line) {
        const unsigned glyph = glyph_of(letter);
        const int y = MARGIN + row * ROW_HEIGHT;
        for (int dot = 0; dot < GLYPH_DOTS; dot++) {
            const bool is_lit = (glyph >> (GLYPH_DOTS - 1 - dot)) & 1;
            if (is_lit) fill({x + dot % GLYPH_SIDE * DOT, y + dot / GLYPH_SIDE * DOT, DOT, DOT}, color);
        }

        x += LETTER_WIDTH;
        if (x > picture->w - 2 * MARGIN) {
            x = MARGIN;
            row++;
        }
    }
}

void Screen::show(float seconds) {
    if (!window) return;
    SDL_BlitSurface(picture, nullptr, SDL_GetWindowSurface(window), nullptr);
    SDL_UpdateWindowSurface(window);

    const double now = SDL_GetTicks();
    next_frame_ms = std::max(next_frame_ms + seconds * 1000, now);
    SDL_Delay(static_cast<Uint32>(next_frame_ms - now));
}

bool Screen::save(const std::string &path) {
    const bool saved = SDL_SaveBMP(picture, path.c_str()) == 0;
    if (saved)
        std::printf("Wrote %s\n", path.c_str());
    else
        std::fprintf(stderr, "%s\n", SDL_GetError());
    return saved;
}
