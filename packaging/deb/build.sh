#!/usr/bin/env bash
# Packs a finished build as a .deb, and prints the package's path. It needs no root.
#
#   packaging/deb/build.sh BUILD-FOLDER [OUTPUT-FOLDER]
set -euo pipefail
umask 022

if (($# < 1 || $# > 2)) || [[ $1 == -* ]]; then
    echo "usage: $0 BUILD-FOLDER [OUTPUT-FOLDER]" >&2
    exit 2
fi
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
output=$(realpath "${2-$1}")

# dpkg-shlibdeps and dpkg-gencontrol work in a source package's layout.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
tree=debian/dibs
mkdir -p $tree/DEBIAN
cp "$here/control" debian/

DESTDIR=$work/$tree cmake --install "$build" --prefix /usr --strip >/dev/null
strip --strip-debug "$(find $tree -name libdibs.a)"
gzip -9n $tree/usr/share/man/*/*
version=$($tree/usr/bin/dibsd --version | cut -d ' ' -f 2)
cat >debian/changelog <<END
dibs ($version) stable; urgency=medium

  * Built from source.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R)
END

install -m 755 "$here"/{postinst,prerm,postrm} $tree/DEBIAN/
echo /etc/dibs/dibsd.conf >$tree/DEBIAN/conffiles
echo "activate-noawait ldconfig" >$tree/DEBIAN/triggers
echo "libdibs ${version%.*} dibs (>= $version)" >$tree/DEBIAN/shlibs
(cd $tree && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-shlibdeps $tree/usr/bin/* "$(find $tree -name "libdibs.so.$version")"
dpkg-gencontrol -P$tree

package=$output/dibs_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group --build $tree "$package" >/dev/null
echo "$package"
