package example;

import java.nio.ByteBuffer;

/**
 * A model with one float32 input and one float32 output. In an app:
 *
 * <pre>
 * AssetFileDescriptor asset = getAssets().openFd("model.weights");
 * ByteBuffer weights = asset.createInputStream().getChannel().map(READ_ONLY, asset.getStartOffset(), asset.getLength());
 * try (Model model = new Model(weights)) {
 *   float[] scores = model.run(pixels, 1, 3, 224, 224);
 * }
 * </pre>
 */
public final class Model implements AutoCloseable {
  static {
    System.loadLibrary("model_jni");
  }

  private final ByteBuffer weights; // The library reads it for as long as the instance exists.
  private long instance;

  /** `file` is a direct buffer with the content of model.weights. */
  public Model(ByteBuffer file) {
    // The weights must be aligned to 16 bytes, and an APK aligns its assets only to 4.
    if (padding(file) == 0) {
      weights = file;
    } else {
      ByteBuffer copy = ByteBuffer.allocateDirect(file.capacity() + 16);
      copy.position(padding(copy)).limit(copy.position() + file.capacity());
      weights = copy.slice().put(file.duplicate());
    }
    instance = open(weights);
  }

  public synchronized float[] run(float[] input, long... shape) {
    long count = 1;
    for (long size : shape) count = Math.multiplyExact(count, size);
    if (count != input.length) throw new IllegalArgumentException("the input does not have that shape");
    return call(instance, input, shape);
  }

  @Override
  public synchronized void close() {
    free(instance);
    instance = 0;
  }

  private static native int padding(ByteBuffer buffer);

  private static native long open(ByteBuffer weights);

  private static native float[] call(long instance, float[] input, long[] shape);

  private static native void free(long instance);
}
