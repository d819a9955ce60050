package greeter;

import java.util.ResourceBundle;

public class Main {
    record Greeting(String text) {}

    public static void main(String[] args) {
        System.out.println(new Greeting(ResourceBundle.getBundle("text").getString("greeting")));
    }
}
