#!/usr/bin/env bash
# Unpacks the distribution's packages for any processor, with what they depend on, into FOLDER, unless it exists.
# The system's own packages and lists stay as they are.
# Usage: from_debian.sh FOLDER ARCHITECTURE PACKAGE...
set -euo pipefail
folder=$(realpath -m "$1") architecture=$2
shift 2
[[ -d $folder ]] && exit 0
echo "Unpacking into $folder, for $architecture: $*"

work=$folder.partial
rm -rf "$work"
mkdir -p "$work"/{lists/partial,archives/partial,sources,root}
touch "$work/status"
# These are the places that apt itself uses for the distribution.
apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) main' "Identifier: Packages" |
  grep -E " $(. /etc/os-release && echo "$VERSION_CODENAME")(-updates|-security)? " | sort -u >"$work/sources.list"
apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/sources"
  -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" -o Dir::Cache="$work"
  -o Dir::Cache::Archives="$work/archives" -o APT::Sandbox::User="$(id -un)"
  -o APT::Architecture="$architecture" -o APT::Architectures="$architecture")

"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y "$@"
for package in "$work"/archives/*.deb; do dpkg-deb -x "$package" "$work/root"; done
# An absolute link would lead out of the folder.
find "$work/root" -type l -lname '/*' -printf '%p\0%l\0' | while read -rd '' link && read -rd '' target; do
  ln -sfnr "$work/root$target" "$link"
done
mv "$work/root" "$folder"
rm -rf "$work"
