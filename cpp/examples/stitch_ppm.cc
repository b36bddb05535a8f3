// Stitches binary PPM files without comments: stitch_ppm [--up X Y Z] OUT.ppm IN.ppm...

#include <panoloom/stitch/stitch.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

using panoloom::Image;
using panoloom::Rgb;

volatile std::sig_atomic_t interrupted = 0;

Image<Rgb> Read(const std::string& name) {
  std::ifstream file(name, std::ios::binary);
  std::string magic;
  int width = 0, height = 0, white = 0;
  (file >> magic >> width >> height >> white).ignore();
  if (magic != "P6" || white != 255 || width < 1 || height < 1)
    throw std::runtime_error(name + " is no 8-bit PPM file");
  Image<Rgb> image(width, height);
  for (int y = 0; y < height; ++y) file.read(reinterpret_cast<char*>(image.Row(y)), 3 * width);
  if (!file) throw std::runtime_error(name + " is cut short");
  return image;
}

void Write(const std::string& name, const Image<Rgb>& image) {
  std::ofstream file(name, std::ios::binary);
  file << "P6 " << image.Width() << ' ' << image.Height() << " 255\n";
  for (int y = 0; y < image.Height(); ++y) {
    file.write(reinterpret_cast<const char*>(image.Row(y)), 3 * image.Width());
  }
  if (!file.flush()) throw std::runtime_error(name + " cannot be written");
}

int main(int count, char** words) try {
  std::deque<std::string> names(words + 1, words + count);
  panoloom::StitchOptions options;
  if (names.size() > 4 && names[0] == "--up") {
    options.up = {std::stod(names[1]), std::stod(names[2]), std::stod(names[3])};
    names.erase(names.begin(), names.begin() + 4);
  }
  std::vector<Image<Rgb>> images;
  for (size_t i = 1; i < names.size(); ++i) images.push_back(Read(names[i]));
  const std::vector<panoloom::PhotoView> photos(images.begin(), images.end());

  std::signal(SIGINT, [](int) { interrupted = 1; });
  const int threads = std::max<int>(std::thread::hardware_concurrency(), 1);
  const panoloom::Context context(threads, [](size_t done, size_t total) {
    std::cerr << done << " of " << total << "    \r";
    if (interrupted != 0) throw std::runtime_error("stopped");
  });
  const panoloom::Panorama panorama = panoloom::AlignGroup(photos, options, context);
  Write(names[0], panoloom::Draw(panorama, photos, context));
  std::cout << "error " << panorama.rms << " px\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
