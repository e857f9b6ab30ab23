import { type GitPath, splitPath } from '../../git/paths.ts';

const names = new Set(
  [
    'package.json npm-shrinkwrap.json pnpm-workspace.yaml bun.lockb .npmrc .yarnrc.yml .nvmrc .node-version',
    'deno.json deno.jsonc pyproject.toml setup.py setup.cfg Pipfile environment.yml environment.yaml pixi.toml',
    '.python-version Cargo.toml rust-toolchain.toml go.mod go.sum go.work Gemfile .ruby-version composer.json pom.xml',
    'gradle.properties libs.versions.toml build.sbt deps.edn project.clj mix.exs rebar.config pubspec.yaml',
    'Package.swift Package.resolved Podfile packages.config Directory.Packages.props global.json conanfile.txt',
    'conanfile.py vcpkg.json stack.yaml cabal.project build.zig.zon Project.toml Manifest.toml flake.nix',
    '.tool-versions mise.toml .mise.toml .gitmodules .pnpmfile.cjs .yarnrc',
  ].flatMap((row) => row.split(' ')),
);

const families = [
  /[.-]lock(file|\.json|\.ya?ml|\.hcl)?$/,
  /(^|\/)([\w.-]*requirements|constraints)([\w.-]*|\/[^/]+)\.(txt|in)$/,
  /\.(gradle|gradle\.kts|gemspec|cabal|opam|csproj|fsproj|vbproj)$/,
];

/** Whether a change to this file may change what a set-up command installs. */
export function isManifest(path: GitPath): boolean {
  return names.has(splitPath(path)[1]) || families.some((family) => family.test(path));
}
