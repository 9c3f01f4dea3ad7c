-- For SQLite, PostgreSQL and MariaDB. The patients are invented.

CREATE TABLE patients (
    mrn VARCHAR(20) NOT NULL,
    authority VARCHAR(20) NOT NULL,
    family_name VARCHAR(60) NOT NULL,
    given_name VARCHAR(60),
    birth_date DATE,
    sex CHAR(1),
    PRIMARY KEY (mrn, authority)
);

INSERT INTO patients VALUES
    ('T1001', 'GROVE', 'Alder', 'Test', '1970-01-02', 'F'),
    ('T1002', 'GROVE', 'Birch', 'Test', '1985-11-30', 'M'),
    ('T1003', 'GROVE', 'Cedar & Yew', NULL, NULL, 'U'),
    ('T1001', 'ORCHARD', 'Quince', 'Test', '1944-08-09', 'M');
