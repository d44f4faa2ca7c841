extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <fstream>
#include <string>

#include "check.hpp"
#include "scratch.hpp"

namespace selftest {
namespace {

struct Playback {
  Playback() = default;
  Playback(const Playback&) = delete;
  Playback& operator=(const Playback&) = delete;
  ~Playback() {
    av_frame_free(&frame);
    av_packet_free(&packet);
    avcodec_free_context(&decoder);
    avformat_close_input(&input);
  }

  AVFormatContext* input = nullptr;
  AVCodecContext* decoder = avcodec_alloc_context3(nullptr);
  AVPacket* packet = av_packet_alloc();
  AVFrame* frame = av_frame_alloc();
};

const Check kFfmpeg("ffmpeg.decode", [] {
  const Scratch scratch;
  const std::string file = scratch.path() + "/clip.y4m";
  std::ofstream(file) << "YUV4MPEG2 W2 H2 F25:1 Cmono\nFRAME\nABCDFRAME\nEFGH";
  Playback clip;
  expect(avformat_open_input(&clip.input, file.c_str(), nullptr, nullptr) == 0, "the clip does not open");
  const AVCodecParameters* stream = clip.input->streams[0]->codecpar;
  avcodec_parameters_to_context(clip.decoder, stream);
  expect(avcodec_open2(clip.decoder, avcodec_find_decoder(stream->codec_id), nullptr) == 0, "there is no decoder");
  Values corners;
  while (av_read_frame(clip.input, clip.packet) == 0) {
    avcodec_send_packet(clip.decoder, clip.packet);
    av_packet_unref(clip.packet);
    while (avcodec_receive_frame(clip.decoder, clip.frame) == 0)
      corners.push_back(clip.frame->data[0][clip.frame->linesize[0] + 1]);
  }
  expect_close("each frame's last pixel", corners, {'D', 'H'}, 0);
});

}  // namespace
}  // namespace selftest
