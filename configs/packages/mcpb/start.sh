# Claude Desktop may unpack a bundle without the execute bit, so sh starts it.
bin=${0%/*}/bin
for program in "$bin"/*; do
	[ -x "$program" ] || chmod u+x "$program" || exit
done
exec "$bin/carryover" "$@"
