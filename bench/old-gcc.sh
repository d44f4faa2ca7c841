#!/bin/sh
# Unpacks Debian 11's GCC 9.3 cross compiler into a new folder, as a stand-in for a board vendor's toolchain. It has no
# OpenMP and no gfortran. Prints the prefix for --toolchain.
#
# usage: bench/old-gcc.sh DIR
set -eu
mkdir "${1:?usage: bench/old-gcc.sh DIR}"
cd "$1"
here=$PWD
mirror=${CROSSTORCH_MIRRORS:?set CROSSTORCH_MIRRORS to a Debian mirror}

mkdir -p apt/lists/partial bin
echo "deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror%% *} bullseye main" >apt/sources
: >apt/status
apt() {
  apt-get -qq -o Dir::State::Lists="$here/apt/lists" -o Dir::State::status="$here/apt/status" \
    -o Dir::Cache="$here/apt" -o Dir::Etc::sourcelist="$here/apt/sources" -o Dir::Etc::sourceparts=- \
    -o APT::Sandbox::User="$(id -un)" "$@" >&2
}
apt update
apt download g++-9-aarch64-linux-gnu gcc-9-aarch64-linux-gnu cpp-9-aarch64-linux-gnu gcc-9-aarch64-linux-gnu-base \
  binutils-aarch64-linux-gnu libc6-arm64-cross libc6-dev-arm64-cross linux-libc-dev-arm64-cross \
  libgcc-9-dev-arm64-cross libgcc-s1-arm64-cross libatomic1-arm64-cross libstdc++-9-dev-arm64-cross \
  libstdc++6-arm64-cross
for package in ./*.deb; do dpkg -x "$package" root; done
rm -r apt ./*.deb

wrap() {
  cat >"bin/aarch64-ca53-linux-gnu-$1" <<END
#!/bin/sh
LD_LIBRARY_PATH=$here/root/usr/lib/x86_64-linux-gnu exec $here/root/usr/bin/aarch64-linux-gnu-$2 "\$@"
END
  chmod +x "bin/aarch64-ca53-linux-gnu-$1"
}
for name in gcc g++; do wrap $name "$name-9 --sysroot=$here/root"; done
for name in ar ranlib strip; do wrap $name $name; done
echo "$here/bin/aarch64-ca53-linux-gnu-"
