# packages: ant
ant -quiet -buildfile "$SOURCES/build.xml" -Dout="$PWD" | grep -v '^Total time'
