# A workspace's `setup` and `verify`. Arguments: which of the two, the stage's folder, and the workspace's name.
step=$1 stage=$2 workspace=$3

# A process that is held never ends by itself, so one that the next bot overlooks is found.
hold() {
  [ -e "$stage/hold-$1" ] || return 0
  : >"$stage/held-$1"
  while [ -d "$stage" ]; do sleep 1; done
  exit 1
}

if [ "$step" = setup ]; then
  rm -f .ready
  if [ -e "$stage/set-up-$workspace" ]; then hold "later-setup-$workspace"; else hold "setup-$workspace"; fi
  : >"$stage/set-up-$workspace"
  : >.ready
else
  hold check
  [ -e .ready ] || { echo 'the lane is not set up'; exit 1; }
  for file in broken/*; do
    [ ! -e "$file" ] || { echo "$file is there"; exit 1; }
  done
fi
