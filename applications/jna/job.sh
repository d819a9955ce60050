# packages: libjna-java
java -cp /usr/share/java/jna.jar "$SOURCES/CallsC.java"
