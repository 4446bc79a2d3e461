# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the scripts that source this file use the variables
# What the shell scripts in this folder share.
set -euo pipefail

scripts=$(dirname "$(realpath "$0")")
readonly scripts
readonly cache=${VPMU_CHECK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vpmu-check}

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}
