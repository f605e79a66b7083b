#!/usr/bin/env bash
# Builds CSharpTruth.cs with the Roslyn that ships in a .NET SDK, offline, and runs it; see its header.
set -euo pipefail
dotnet_root=$1
shift
roslyn=$(printf '%s\n' "$dotnet_root"/sdk/*/Roslyn/bincore | tail -n 1)
libraries=$(printf '%s\n' "$dotnet_root"/packs/Microsoft.NETCore.App.Ref/*/ref/net* | tail -n 1)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1

cp "$roslyn"/Microsoft.CodeAnalysis{,.CSharp}.dll "$work"
cp "$roslyn/csc.runtimeconfig.json" "$work/truth.runtimeconfig.json"
references=("$libraries"/*.dll "$work"/*.dll)
"$dotnet_root/dotnet" "$roslyn/csc.dll" -nologo -warnaserror -nowarn:1701 -out:"$work/truth.dll" \
    "${references[@]/#/-r:}" "$(dirname "$0")/CSharpTruth.cs" >&2
"$dotnet_root/dotnet" "$work/truth.dll" "$libraries" "$@"
