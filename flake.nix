{
  description = "Belay: a coding-agent harness whose done can be trusted";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { self, nixpkgs }:
    let
      systems = [ "x86_64-linux" "aarch64-linux" "x86_64-darwin" "aarch64-darwin" ];
      forEachSystem = make: nixpkgs.lib.genAttrs systems (system: make nixpkgs.legacyPackages.${system});
      programs = pkgs: [ pkgs.nodejs pkgs.git pkgs.gh pkgs.lychee ]
        ++ pkgs.lib.optional pkgs.stdenv.isLinux pkgs.bubblewrap;
    in {
      devShells = forEachSystem (pkgs: { default = pkgs.mkShell { packages = programs pkgs; }; });

      # The lock file pins hashes but no addresses, which Nix's npm builders need. So the first start runs `npm ci`.
      packages = forEachSystem (pkgs: {
        default = pkgs.writeShellApplication {
          name = "belay";
          runtimeInputs = programs pkgs ++ [ pkgs.coreutils ];
          text = ''
            installed="''${XDG_CACHE_HOME:-$HOME/.cache}/belay/nix/$(basename ${self})"
            if [ ! -d "$installed" ]; then
              mkdir -p "$(dirname "$installed")"
              draft=$(mktemp -d "$installed.XXXXXX")
              cp -R --no-preserve=mode ${self}/. "$draft"
              npm ci --omit=dev --ignore-scripts --prefix "$draft" >&2
              mv -T "$draft" "$installed" || rm -rf "$draft"
            fi
            exec node "$installed/bin/belay.js" "$@"
          '';
        };
      });
    };
}
