# packages: ecj
java -cp /usr/share/java/eclipse-jdt-core.jar org.eclipse.jdt.internal.compiler.batch.Main -16 -proc:none -nowarn -d . "$SOURCES"/../../test-programs/core/Arithmetic.java
sha256sum ./*.class
