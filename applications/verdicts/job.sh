# packages: dpkg
# Every class in the jars of the other jobs' packages gets its verdict from the verifier.
packages=$(sed -n 's/^# packages: //p' "$SOURCES"/../*/job.sh)
jars=$(dpkg --listfiles $packages | grep '\.jar$' | xargs -I JAR find -L JAR -type f | xargs realpath | sort --unique)
libraries=$(find /usr/share/java -name '*.jar' -type f | sort | paste -s -d :)
javac -d . "$SOURCES/Verdicts.java"
java -cp ".:$libraries" Verdicts $jars
