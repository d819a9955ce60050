# packages: jython
jython -Dpython.cachedir.skip=true "$SOURCES/words.jy"
