# packages: libxerial-sqlite-jdbc-java
java -cp /usr/share/java/sqlite-jdbc.jar "$SOURCES/Orders.java"
