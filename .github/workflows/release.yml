# A version tag builds the binaries and npm tarballs, and attaches them to a draft release.
# scripts/cloud-setup finds its archive by the names in SHA256SUMS.
# Publishing the release, and the tarballs to npm, is left to a person.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # Each is built on its own kind of machine, since the binary is run to write its manual.
        # Linux binaries are static, so one npm package serves glibc and musl systems.
        include:
          - { platform: linux-x64, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15-intel }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: win32-x64, target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
      PROGRAM: ${{ matrix.platform == 'win32-x64' && 'memrepo.exe' || 'memrepo' }}
    steps:
      # The skill and templates are embedded, and must have the same bytes on every platform.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the musl compiler
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - name: Build
        run: |
          rustup target add "$TARGET"
          cargo build --locked --profile dist --target "$TARGET"
      - name: Assemble
        run: |
          folder=dist/memrepo-$PLATFORM
          mkdir -p "$folder/completions"
          cp "target/$TARGET/dist/$PROGRAM" README.md LICENSE "$folder"
          built=$("$folder/$PROGRAM" --version)
          if [[ $built != "memrepo ${GITHUB_REF_NAME#v}" ]]; then
            echo "The tag is $GITHUB_REF_NAME, but the binary is $built" >&2
            exit 1
          fi
          "$folder/$PROGRAM" man > "$folder/memrepo.1"
          for pair in bash=memrepo.bash zsh=_memrepo fish=memrepo.fish powershell=_memrepo.ps1; do
            "$folder/$PROGRAM" completions "${pair%=*}" > "$folder/completions/${pair#*=}"
          done
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Pack
        run: |
          mkdir assets
          cd dist
          binaries=()
          for folder in memrepo-*; do
            platform=${folder#memrepo-}
            name=memrepo-$GITHUB_REF_NAME-$platform
            if [[ $platform == win32-* ]]; then
              binaries+=("$platform=$folder/memrepo.exe")
              zip -qr "../assets/$name.zip" "$folder"
            else
              binaries+=("$platform=$folder/memrepo")
              # Artifacts lose their file modes.
              chmod +x "$folder/memrepo"
              tar -czf "../assets/$name.tar.gz" "$folder"
            fi
          done
          ../scripts/pack-npm ../assets "${binaries[@]}"
          cd ../assets
          sha256sum memrepo-* > SHA256SUMS
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes assets/*
