# packages: libderby-java derby-tools
java -cp /usr/share/java/derby.jar:/usr/share/java/derbytools.jar org.apache.derby.tools.ij <"$SOURCES/accounts.sql"
