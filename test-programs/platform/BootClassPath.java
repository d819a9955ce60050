import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.zip.*;

/** A child VM's boot loader finds classes in folders and jars, by -Xbootclasspath/a and by --patch-module. */
public class BootClassPath {
    public static class Extra {}

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            try {
                Class<?> found = Class.forName(args[0], true, null);
                System.out.println(found.getName() + " in " + found.getModule().getName() + ", package '" + found.getPackage().getName() + "'");
            } catch (ClassNotFoundException e) {
                System.out.println(e);
            }
            return;
        }
        Path folder = Files.createTempDirectory("boot"), jar = folder.resolve("extra.jar");
        try (var zip = new ZipOutputStream(Files.newOutputStream(jar))) {
            for (String name : List.of("java/util/AddedHere", "somewhere/AddedHere")) {
                byte[] bytes = renamed(name);
                Path file = folder.resolve(name + ".class");
                Files.createDirectories(file.getParent());
                Files.write(file, bytes);
                zip.putNextEntry(new ZipEntry(name + ".class"));
                zip.write(bytes);
            }
        }
        run("-Xbootclasspath/a:" + folder, "somewhere.AddedHere");
        run("-Xbootclasspath/a:missing.jar:" + jar, "somewhere.AddedHere");
        run("-Xbootclasspath/a:" + jar, "java.util.AddedHere");
        run("--patch-module=java.base=" + jar, "java.util.AddedHere");
        try (var files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
        }
    }

    /** The new name is as long as the old, so nothing else in the class file moves. */
    static byte[] renamed(String name) throws Exception {
        byte[] bytes = BootClassPath.class.getResourceAsStream("BootClassPath$Extra.class").readAllBytes();
        return new String(bytes, StandardCharsets.ISO_8859_1).replace("BootClassPath$Extra", name).getBytes(StandardCharsets.ISO_8859_1);
    }

    static void run(String option, String name) throws Exception {
        String java = System.getProperty("java.home") + "/bin/java", classPath = System.getProperty("java.class.path");
        Process child = new ProcessBuilder(java, option, "-cp", classPath, "BootClassPath", name).start();
        System.out.println(child.inputReader().lines().toList() + " " + child.waitFor());
    }
}
