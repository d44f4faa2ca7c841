import example.Model;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Opens the weights at each alignment that an APK can give them. */
class UseModel {
  public static void main(String[] arguments) throws Exception {
    byte[] bytes = Files.readAllBytes(Path.of(arguments[0]));
    for (int offset = 0; offset < 16; offset += 4) {
      ByteBuffer weights = ByteBuffer.allocateDirect(offset + bytes.length).position(offset).slice().put(0, bytes);
      try (Model model = new Model(weights)) {
        System.out.println(Arrays.toString(model.run(new float[] {1, 1, 1}, 1, 3)));
        if (offset == 12) model.run(new float[] {1, 1}, 1, 2);
      } catch (IllegalStateException error) {
        System.out.println("refused");
      }
    }
  }
}
