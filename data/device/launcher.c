// Starts DIR/NAME.bin with the loader and the libraries of DIR/lib, where DIR/NAME is this program.
//
// It maps the loader as the kernel would and jumps to it. An exec would lose /proc/self/exe, by which programs find
// their files, and would fail under a QEMU that is not registered with the kernel.
// There is no C library and nothing applies relocations, so no static data may hold a pointer.
// NOLINTBEGIN(performance-no-int-to-ptr): the kernel gives addresses as numbers.
#include <elf.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/syscall.h>

typedef unsigned long Word;
#ifdef __LP64__
typedef Elf64_Ehdr FileHeader;
typedef Elf64_Phdr ProgramHeader;
#else
typedef Elf32_Ehdr FileHeader;
typedef Elf32_Phdr ProgramHeader;
#endif

// _start passes the first stack to `launch`. enter(stack, entry) never returns.
#if defined(__aarch64__)
__asm__(
    ".globl _start, enter, system_call\n"
    "_start: mov x0, sp; bl launch\n"
    "enter: mov sp, x0; mov x16, x1; br x16\n"
    "system_call: mov x8, x6; svc 0; ret\n");
#elif defined(__arm__)
__asm__(
    ".globl _start, enter, system_call\n"
    ".type _start, %function; .type enter, %function; .type system_call, %function\n"
    "_start: mov r0, sp; bl launch\n"
    "enter: mov sp, r0; bx r1\n"
    "system_call: push {r4, r5, r7, lr}; ldr r4, [sp, #16]; ldr r5, [sp, #20]; ldr r7, [sp, #24]\n"
    "svc 0; pop {r4, r5, r7, pc}\n");
#elif defined(__x86_64__)
__asm__(
    ".globl _start, enter, system_call\n"
    "_start: mov %rsp, %rdi; call launch\n"
    "enter: mov %rdi, %rsp; jmp *%rsi\n"
    "system_call: mov 8(%rsp), %rax; mov %rcx, %r10; syscall; ret\n");
#elif defined(__riscv) && __riscv_xlen == 64
__asm__(
    ".globl _start, enter, system_call\n"
    "_start: mv a0, sp; call launch\n"
    "enter: mv sp, a0; jr a1\n"
    "system_call: mv a7, a6; ecall; ret\n");
#else
#error "the launcher does not know this architecture"
#endif

// The launcher leaves out the target's extensions, so that the program can tell an older CPU what it lacks.
#if defined(__x86_64__) && defined(__clang__)
#pragma clang attribute push(__attribute__((target("no-sse3,no-bmi,no-bmi2,no-lzcnt,no-movbe"))), apply_to = function)
#elif defined(__x86_64__)
#pragma GCC target("no-sse3,no-bmi,no-bmi2,no-lzcnt,no-movbe")
#endif

#pragma GCC visibility push(hidden)
_Noreturn void enter(Word* stack, Word entry);
long system_call(Word a, Word b, Word c, Word d, Word e, Word f, long number);

static Word length(const char* text) {
  Word count = 0;
  while (text[count] != '\0') ++count;
  return count;
}

static void print_error(const char* text) { system_call(2, (Word)text, length(text), 0, 0, 0, SYS_write); }

static _Noreturn void fail(const char* path) {
  print_error("error: cannot load ");
  print_error(path);
  print_error("\n  help: keep the bundle's folder whole, on a file system that lets programs run\n");
  for (;;) system_call(127, 0, 0, 0, 0, 0, SYS_exit_group);
}

// Writes the first `count` bytes of `start`, followed by `end`.
static void join(char* result, const char* start, Word count, const char* end) {
  for (Word i = 0; i < count; ++i) *result++ = start[i];
  do *result++ = *end;
  while (*end++ != '\0');
}

static Word* find(Word* auxiliary, Word key) {
  while (auxiliary[0] != key && auxiliary[0] != AT_NULL) auxiliary += 2;
  return auxiliary + 1;
}

static Word map(Word address, Word size, Word protection, Word flags, long file, Word offset, const char* path) {
#ifdef SYS_mmap2
  Word result = system_call(address, size, protection, MAP_PRIVATE | flags, file, offset / 4096, SYS_mmap2);
#else
  Word result = system_call(address, size, protection, MAP_PRIVATE | flags, file, offset, SYS_mmap);
#endif
  if (result > (Word)-4096) fail(path);  // An error is a small negative number, and a high address looks negative too.
  return result;
}

static void map_segment(const ProgramHeader* segment, Word base, Word page, long file, const char* path) {
  Word protection = (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                    (segment->p_flags & PF_X ? PROT_EXEC : 0);
  Word start = base + segment->p_vaddr;
  Word skew = start & (page - 1);  // A division would need a helper from libgcc on 32-bit Arm.
  map(start - skew, segment->p_filesz + skew, protection, MAP_FIXED, file, segment->p_offset - skew, path);
  if (segment->p_memsz == segment->p_filesz) return;
  for (Word byte = start + segment->p_filesz; (byte & (page - 1)) != 0; ++byte) *(char*)byte = 0;
}

// Returns where the file's header now is. Pages that no segment covers stay zero, as uninitialised data must be.
static const FileHeader* load(const char* path, Word page) {
  long file = system_call(AT_FDCWD, (Word)path, O_RDONLY, 0, 0, 0, SYS_openat);
  struct {
    FileHeader header;
    ProgramHeader segments[32];
  } head;
  if (system_call(file, (Word)&head, sizeof head, 0, 0, 0, SYS_read) != sizeof head ||
      head.header.e_phoff != sizeof head.header || head.header.e_phnum > 32) {
    fail(path);
  }
  const ProgramHeader* end = head.segments + head.header.e_phnum;
  Word size = 0;
  for (const ProgramHeader* segment = head.segments; segment != end; ++segment) {
    if (segment->p_type == PT_LOAD) size = segment->p_vaddr + segment->p_memsz;
  }
  Word base = map(0, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS, -1, 0, path);
  for (const ProgramHeader* segment = head.segments; segment != end; ++segment) {
    if (segment->p_type == PT_LOAD) map_segment(segment, base, page, file, path);
  }
  system_call(file, 0, 0, 0, 0, 0, SYS_close);
  return (const FileHeader*)base;
}

static void find_files(Word* auxiliary, char* loader, char* program) {
  char link[PATH_MAX];
  const char* self = link;
  long count = system_call(AT_FDCWD, (Word) "/proc/self/exe", (Word)link, sizeof link, 0, 0, SYS_readlinkat);
  if (count < 0) {
    self = (const char*)*find(auxiliary, AT_EXECFN);
    count = (long)length(self);
  }
  join(program, self, count, ".bin");
  while (count > 0 && self[count - 1] != '/') --count;
  join(loader, self, count, "lib/ld.so");
}

// A stack is the number of arguments, the arguments, 0, the environment, 0, and pairs of auxiliary values up to
// AT_NULL.
_Noreturn void launch(Word* stack) {  // NOLINT(misc-use-internal-linkage): _start calls it.
  Word* auxiliary = stack + stack[0] + 2;
  while (*auxiliary++ != 0) continue;
  char loader[PATH_MAX + 16];
  char program[PATH_MAX + 16];
  find_files(auxiliary, loader, program);

  const FileHeader* header = load(loader, *find(auxiliary, AT_PAGESZ));
  Word entry = (Word)header + header->e_entry;
  *find(auxiliary, AT_PHDR) = (Word)header + header->e_phoff;
  *find(auxiliary, AT_PHNUM) = header->e_phnum;
  *find(auxiliary, AT_ENTRY) = entry;

  Word* end = find(auxiliary, AT_NULL) + 1;
  Word* fresh = __builtin_alloca_with_align((end - stack + 8) * sizeof(Word), 128);
  Word* next = fresh + 1;
  *next++ = (Word)loader;
  *next++ = (Word) "--library-path";
  *next++ = (Word) "$ORIGIN/lib";  // The folder's own name could hold a separator.
#if __GLIBC_PREREQ(2, 33)
  *next++ = (Word) "--argv0";
  *next++ = stack[1];
#endif
  *next++ = (Word)program;
  fresh[0] = next - fresh - 1 + stack[0] - 1;
  for (Word* old = stack + 2; old != end; ++old) *next++ = *old;
  enter(fresh, entry);
}

#if defined(__x86_64__) && defined(__clang__)
#pragma clang attribute pop
#endif
// NOLINTEND(performance-no-int-to-ptr)
