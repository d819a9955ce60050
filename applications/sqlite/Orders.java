import java.sql.DriverManager;
import java.sql.SQLException;
import org.sqlite.Function;

/** Drives SQLite through its JNI library, which calls back into Java for one SQL function. */
public class Orders {
    public static void main(String[] args) throws Exception {
        try (var db = DriverManager.getConnection("jdbc:sqlite:orders.db"); var sql = db.createStatement()) {
            Function.create(db, "backwards", new Function() {
                @Override
                protected void xFunc() throws SQLException {
                    result(new StringBuilder(value_text(0)).reverse().toString());
                }
            });
            sql.execute("create table orders (id integer primary key, customer text, total real, note blob)");
            db.setAutoCommit(false);
            try (var insert = db.prepareStatement("insert into orders values (?, ?, ?, ?)")) {
                for (int id = 0; id < 20_000; id++) {
                    insert.setInt(1, id);
                    insert.setString(2, "client\u00e8le " + id % 7);
                    insert.setDouble(3, id * 0.25);
                    insert.setBytes(4, new byte[id % 50]);
                    insert.execute();
                }
            }
            db.commit();
            var rows = sql.executeQuery("select backwards(customer), sum(total), sum(length(note)) from orders group by 1 order by 1");
            while (rows.next()) System.out.println(rows.getString(1) + " " + rows.getDouble(2) + " " + rows.getLong(3));
            try {
                sql.execute("insert into orders (id) values (1)");
            } catch (SQLException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
