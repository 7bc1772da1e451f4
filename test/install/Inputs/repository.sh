#!/bin/sh
# Makes a git repository of a source folder as it stands, with any changes that are not committed. Usage: FROM TO
set -eu
git init --quiet --initial-branch=main "$2"
git -C "$1" ls-files --cached --others --exclude-standard | tar -c -C "$1" --ignore-failed-read -T - | tar -x -C "$2"
git -C "$2" add --all
git -C "$2" -c user.name=test -c user.email=test@localhost commit --quiet --message=Gleaner
