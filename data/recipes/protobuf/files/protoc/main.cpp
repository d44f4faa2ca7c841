#include <google/protobuf/compiler/command_line_interface.h>
#if __has_include(<google/protobuf/compiler/cpp/generator.h>)
#include <google/protobuf/compiler/cpp/generator.h>
#include <google/protobuf/compiler/python/generator.h>
#else
#include <google/protobuf/compiler/cpp/cpp_generator.h>
#include <google/protobuf/compiler/python/python_generator.h>
#endif

int main(int argc, char** argv) {
  namespace compiler = google::protobuf::compiler;
  compiler::cpp::CppGenerator generator;
  compiler::python::Generator python_generator;
  compiler::CommandLineInterface command_line;
  command_line.RegisterGenerator("--cpp_out", "--cpp_opt", &generator, "Write C++ sources and headers.");
  command_line.RegisterGenerator("--python_out", &python_generator, "Write Python modules.");
  return command_line.Run(argc, argv);
}
