-- For SQLite, PostgreSQL and MariaDB.

CREATE TABLE claims (
    fingerprint CHAR(64) PRIMARY KEY,
    claim_number VARCHAR(38) NOT NULL,
    frequency CHAR(1) NOT NULL,
    billing_npi VARCHAR(80) NOT NULL,
    payer_id VARCHAR(80) NOT NULL,
    member_id VARCHAR(80) NOT NULL,
    patient_family_name VARCHAR(60) NOT NULL,
    patient_given_name VARCHAR(35) NOT NULL,
    diagnosis VARCHAR(30) NOT NULL,
    charge DECIMAL(12, 2) NOT NULL
);

CREATE TABLE claim_lines (
    fingerprint CHAR(64) NOT NULL REFERENCES claims (fingerprint),
    line_number INTEGER NOT NULL,
    procedure_code VARCHAR(48) NOT NULL,
    service_date DATE NOT NULL,
    units DECIMAL(11, 3) NOT NULL,
    charge DECIMAL(12, 2) NOT NULL,
    PRIMARY KEY (fingerprint, line_number)
);
