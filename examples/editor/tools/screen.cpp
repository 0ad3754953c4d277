#include "screen.hpp"

static SDL_Window *open_window() {
    if (SDL_Init(SDL_INIT_VIDEO) != 0) return nullptr;
    // With no display, SDL falls back on a driver that shows nothing.
    const std::string driver = SDL_GetCurrentVideoDriver();
    if (driver == "dummy" || driver == "offscreen") return nullptr;
    return SDL_CreateWindow("Plait editor: arrow keys to run and jump", SDL_WINDOWPOS_CENTERED,
                            SDL_WINDOWPOS_CENTERED, Screen::WIDTH, Screen::HEIGHT, 0);
}

static void map_keys(ImGuiIO &io) {
    const std::pair<ImGuiKey, SDL_Scancode> keys[] = {
        {ImGuiKey_Tab, SDL_SCANCODE_TAB},          {ImGuiKey_LeftArrow, SDL_SCANCODE_LEFT},
        {ImGuiKey_RightArrow, SDL_SCANCODE_RIGHT}, {ImGuiKey_UpArrow, SDL_SCANCODE_UP},
        {ImGuiKey_Home, SDL_SCANCODE_HOME},        {ImGuiKey_End, SDL_SCANCODE_END},
        {ImGuiKey_Delete, SDL_SCANCODE_DELETE},    {ImGuiKey_Backspace, SDL_SCANCODE_BACKSPACE},
        {ImGuiKey_Enter, SDL_SCANCODE_RETURN},     {ImGuiKey_Escape, SDL_SCANCODE_ESCAPE}};
    for (const auto &[key, scancode] : keys)
        io.KeyMap[key] = scancode;
}

Screen::Screen(bool wants_window)
    : window_(wants_window ? open_window() : nullptr),
      picture_(SDL_CreateRGBSurfaceWithFormat(0, WIDTH, HEIGHT, 32, SDL_PIXELFORMAT_RGB888)),
      renderer_(window_ ? SDL_CreateRenderer(window_, -1, SDL_RENDERER_PRESENTVSYNC)
                        : SDL_CreateSoftwareRenderer(picture_)) {
    ImGui::CreateContext();
    ImGuiIO &io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {WIDTH, HEIGHT};
    map_keys(io);

    unsigned char *pixels;
    int width, height;
    io.Fonts->GetTexDataAsRGBA32(&pixels, &width, &height);
    io.Fonts->SetTexID(upload(pixels, width, height));
}

Screen::~Screen() {
    ImGui::DestroyContext();
    SDL_DestroyRenderer(renderer_);
    SDL_FreeSurface(picture_);
    SDL_Quit();
}

SDL_Texture *Screen::upload(const void *pixels, int width, int height) {
    SDL_Texture *texture =
        SDL_CreateTexture(renderer_, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, width, height);
    SDL_UpdateTexture(texture, nullptr, pixels, width * static_cast<int>(sizeof(plait_color32)));
    SDL_SetTextureBlendMode(texture, SDL_BLENDMODE_BLEND);
    return texture;
}

ImTextureID Screen::upload(const Texture &texture) {
    SDL_Texture *&uploaded = uploaded_[texture.name];
    if (!uploaded) uploaded = upload(texture.pixels.data(), texture.width, texture.height);
    return uploaded;
}

bool Screen::begin_frame(float dt) {
    ImGuiIO &io = ImGui::GetIO();
    SDL_Event event;
    while (window_ && SDL_PollEvent(&event)) {
        if (event.type == SDL_QUIT) return false;
        if (event.type == SDL_TEXTINPUT) io.AddInputCharactersUTF8(event.text.text);
        if (event.type == SDL_MOUSEWHEEL) io.MouseWheel += static_cast<float>(event.wheel.y);
        if (event.type == SDL_MOUSEMOTION) io.MousePos = ImVec2(event.motion.x, event.motion.y);
        if (event.type == SDL_KEYDOWN || event.type == SDL_KEYUP)
            io.KeysDown[event.key.keysym.scancode] = event.type == SDL_KEYDOWN;
    }
    io.MouseDown[ImGuiMouseButton_Left] = SDL_GetMouseState(nullptr, nullptr) & SDL_BUTTON_LMASK;
    io.KeyCtrl = SDL_GetModState() & KMOD_CTRL;
    io.KeyShift = SDL_GetModState() & KMOD_SHIFT;
    io.DeltaTime = dt;
    ImGui::NewFrame();
    return true;
}

void Screen::render() {
    ImGui::Render();
    SDL_RenderSetClipRect(renderer_, nullptr);
    SDL_RenderClear(renderer_);

    const ImDrawData &frame = *ImGui::GetDrawData();
    for (int i = 0; i < frame.CmdListsCount; i++) {
        const ImDrawList &list = *frame.CmdLists[i];
        const ImDrawVert *vertices = list.VtxBuffer.Data;
        const auto *colors = reinterpret_cast<const SDL_Color *>(&vertices->col);
        constexpr int STRIDE = sizeof(ImDrawVert);

        for (const ImDrawCmd &command : list.CmdBuffer) {
            const ImVec4 &box = command.ClipRect;
            const SDL_Rect clip = {static_cast<int>(box.x), static_cast<int>(box.y),
                                   static_cast<int>(box.z - box.x), static_cast<int>(box.w - box.y)};
            SDL_RenderSetClipRect(renderer_, &clip);
            SDL_RenderGeometryRaw(renderer_, static_cast<SDL_Texture *>(command.GetTexID()), &vertices->pos.x,
                                  STRIDE, colors, STRIDE, &vertices->uv.x, STRIDE, list.VtxBuffer.Size,
                                  list.IdxBuffer.Data + command.IdxOffset,
                                  static_cast<int>(command.ElemCount), sizeof(ImDrawIdx));
        }
    }
}

void Screen::end_frame() {
    if (!window_) return ImGui::EndFrame();
    render();
    SDL_RenderPresent(renderer_);
}

bool Screen::save_frame(const std::string &path) {
    render();
    const bool is_saved = SDL_RenderReadPixels(renderer_, nullptr, picture_->format->format, picture_->pixels,
                                               picture_->pitch) == 0 &&
                          SDL_SaveBMP(picture_, path.c_str()) == 0;
    if (!is_saved) std::fprintf(stderr, "%s\n", SDL_GetError());
    return is_saved;
}
