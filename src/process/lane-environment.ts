import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isCondaActivation, isToolchainVariable } from './environment.ts';
import { editableInstalls, editableInstallsUnder } from './installs.ts';
import { foldersOf, isWithin, resolveLinks } from './paths.ts';

type Environment = Readonly<Record<string, string>>;

/** Gives an entry as it would be for the lane, if it leads into the checkout. */
type Move = (entry: string) => string | undefined;

/** The tops of a lane and of the checkout that it is a worktree of. */
export interface LanePlace {
  lane: string;
  checkout: string;
}

/** The environment of set-up and verify: what led into the checkout leads to the same place in the lane. */
export function laneEnvironment(env: Environment, place: LanePlace): Environment {
  const move = moverFor(env, place);
  const moved = rewritePaths(deactivate(env, move), (entry) => move(entry) ?? entry);
  return { ...moved, ...overrideEditableInstalls(moved, place.lane, move) };
}

/**
 * The environment of a harness. A file that an agent writes should not replace the `git` or the shared library that its
 * harness uses. So what led into the checkout is left out, and the lane's folders come last on `PATH`.
 */
export function harnessEnvironment(env: Environment, place: LanePlace): Environment {
  const move = moverFor(env, place);
  const deactivated = deactivate(env, move);
  const kept = rewritePaths(deactivated, (entry) => (move(entry) ? [] : entry));
  const inLane = foldersOf(deactivated.PATH).flatMap((folder) => move(folder) ?? []);
  const path = inLane.length > 0 ? { PATH: [kept.PATH ?? [], inLane].flat().join(delimiter) } : undefined;
  return { ...kept, ...path, ...overrideEditableInstalls(kept, place.lane, move) };
}

/**
 * Leaves the activated venv, wherever it is, since an install would change it for the user and for every other lane.
 * The same goes for a conda environment inside the checkout, and for a venv on `PATH` that imports from the checkout.
 */
function deactivate(env: Environment, move: Move): Environment {
  const { VIRTUAL_ENV: venv, CONDA_PREFIX: conda } = env;
  const isUsersVenv = (prefix: string): boolean =>
    (venv !== undefined && isAbsolute(venv) && resolveLinks(prefix) === resolveLinks(venv)) ||
    (existsSync(join(prefix, 'pyvenv.cfg')) && editableInstallsUnder(prefix).some(({ target }) => move(target)));
  // A folder inside the checkout stays for now, to become the lane's own `.venv/bin`.
  const isDropped = (entry: string): boolean => isAbsolute(entry) && !move(entry) && isUsersVenv(dirname(entry));
  const activates = ([name, value]: [string, string]): boolean =>
    name === 'VIRTUAL_ENV' ||
    (name === 'PYENV_VERSION' && venv !== undefined && value === basename(venv)) ||
    (isCondaActivation(name) && conda !== undefined && move(conda) !== undefined);
  const rest = Object.fromEntries(Object.entries(env).filter((variable) => !activates(variable)));
  return rewritePaths(rest, (entry) => (isDropped(entry) ? [] : entry));
}

/**
 * A Python that is no venv, such as conda's, cannot be left. If it has an editable install of the checkout or of some
 * lane, this lane's files are put ahead of that. pip is also kept from repointing an install of the checkout.
 */
function overrideEditableInstalls(env: Environment, lane: string, move: Move): Environment {
  const targets = editableInstalls(env).flatMap(({ file, target }) => (isWithin(lane, file) ? [] : target));
  const lanes = dirname(lane);
  const ofCheckout = targets.flatMap((target) => move(target) ?? []);
  const ofLanes = targets
    .filter((target) => isWithin(lanes, target))
    .map((target) => join(lane, ...relative(lanes, target).split('/').slice(1)));
  const folders = [...new Set([...ofCheckout, ...ofLanes])];
  return {
    ...(folders.length > 0 && { PYTHONPATH: folders.join(delimiter) }),
    ...(ofCheckout.length > 0 && { PIP_REQUIRE_VIRTUALENV: 'true' }),
  };
}

/** Rewrites each entry of `PATH` and of the toolchains' variables. A variable with no entry left is unset. */
function rewritePaths(env: Environment, rewrite: (entry: string) => string | []): Environment {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => {
      if (name !== 'PATH' && !isToolchainVariable(name)) return [[name, value]];
      const entries = value.split(delimiter).flatMap(rewrite);
      return entries.length > 0 ? [[name, entries.join(delimiter)]] : [];
    }),
  );
}

function moverFor({ HOME: home }: Environment, { lane, checkout }: LanePlace): Move {
  // A checkout that holds the home folder, as for dotfiles, also holds every toolchain that the user has installed.
  if (home !== undefined && isAbsolute(home) && isWithin(checkout, resolveLinks(home))) return () => undefined;
  const inside = `${checkout}/`;
  return (entry) => {
    // A path may be part of a longer value, as in `GOFLAGS=-modfile=/src/shop/go.mod`.
    if (!isAbsolute(entry)) return entry.includes(inside) ? entry.split(inside).join(`${lane}/`) : undefined;
    // The lanes may themselves lie inside the checkout.
    const path = [resolve(entry), resolveLinks(entry)].find(
      (one) => isWithin(checkout, one) && !isWithin(dirname(lane), one),
    );
    return path && join(lane, relative(checkout, path));
  };
}
