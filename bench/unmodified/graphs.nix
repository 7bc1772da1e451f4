# Attribute sets, lists and strings, most of them short-lived, around a package set that stays.
{ size }:
let
  inherit (builtins) attrNames concatMap concatStringsSep filter foldl' genList hashString length listToAttrs mapAttrs
    sort stringLength;
  mod = a: b: a - a / b * b;
  nameOf = index: "package-${toString index}";
  fix = make: let result = make result; in result;
  packages = fix (self: listToAttrs (genList (index: {
    name = nameOf index;
    value = {
      version = "${toString (mod index 7)}.${toString (mod index 13)}";
      inputs = if index == 0 then [ ] else genList (each: self.${nameOf (mod (index * 31 + each * 17) index)}) 4;
      flags = listToAttrs (genList (each: { name = "flag${toString each}"; value = mod (index + each) 3 == 0; }) 8);
    };
  }) size));
  describe = depth: package:
    let flags = package.flags // { "depth${toString depth}" = true; };
    in [ package.version ] ++ filter (name: flags.${name}) (attrNames flags)
      ++ (if depth == 0 then [ ] else concatMap (describe (depth - 1)) package.inputs);
  digests = mapAttrs (name: package: hashString "md5" (concatStringsSep " " (describe 2 package))) packages;
  tree = depth: if depth == 0 then { count = 1; } else rec {
    left = tree (depth - 1);
    right = tree (depth - 1);
    count = left.count + right.count;
  };
in {
  digest = hashString "sha256" (concatStringsSep "" (sort (a: b: a < b) (builtins.attrValues digests)));
  leaves = foldl' (sum: index: sum + (tree 6).count) 0 (genList (index: index) size);
}
